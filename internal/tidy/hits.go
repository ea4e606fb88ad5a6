package tidy

import (
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/toolcall"
)

const (
	maxPathBytes = 512
	// minHoistedBytes is what saying a path once must save.
	minHoistedBytes = 24
	// foldableBytes is the length from which one line alone may be worth a reference.
	foldableBytes = 400
	contextBreak  = "--"
)

// groupHits says the path of consecutive hits once, as ripgrep does on a
// terminal. A blank line ends the group.
//
//	src/app.go:
//	12:func main() {
//	13-	run()
func groupHits(prints toolcall.Prints, text string) string {
	if !prints.Any(toolcall.Hits) {
		return text
	}
	lines, ending := splitLines(text)
	paths := pathsOfHits(lines)
	for i := range lines {
		// Dedup takes a lone number for a line's only if a path is before it.
		if len(lines[i])-len(paths[i]) >= foldableBytes && !follows(lines, paths, i) && !follows(lines, paths, i+1) {
			paths[i] = ""
		}
	}
	out := make([]string, 0, len(lines))
	for start := 0; start < len(lines); {
		path, end, hits := paths[start], start+1, 1
		for path != "" && end < len(lines) {
			next := end
			if lines[next] == contextBreak && next+1 < len(lines) {
				next++
			}
			if paths[next] != path {
				break
			}
			end, hits = next+1, hits+1
		}
		if (hits-1)*len(path) < minHoistedBytes {
			out, start = append(out, lines[start:end]...), end
			continue
		}
		out = append(out, path+":")
		for ; start < end; start++ {
			if paths[start] == "" {
				out = append(out, lines[start])
			} else {
				out = append(out, lines[start][len(path)+1:])
			}
		}
		if end < len(lines) {
			out = append(out, "")
			if lines[end] == contextBreak && end+1 < len(lines) && paths[end+1] != "" {
				start++
			}
		}
	}
	return strings.Join(out, "\n") + ending
}

// follows reports whether line i is the next line of the same file as the line before.
func follows(lines, paths []string, i int) bool {
	if i == 0 || i == len(lines) || paths[i] == "" || paths[i] != paths[i-1] {
		return false
	}
	numberOf := func(line string) int {
		rest := line[len(paths[i])+1:]
		number, _ := strconv.Atoi(rest[:digitsAt(rest)]) // one out of range follows nothing
		return number
	}
	return numberOf(lines[i]) == numberOf(lines[i-1])+1
}

// pathsOfHits returns the path that each line begins with, or "". A name may
// hold dashes and digits, so a line of context counts only with the path of a hit.
func pathsOfHits(lines []string) []string {
	paths := make([]string, len(lines))
	known := map[string]bool{}
	for i, line := range lines {
		if paths[i] = pathOfHit(line); paths[i] != "" {
			known[paths[i]] = true
		}
	}
	for i, line := range lines {
		for at := 1; at < min(len(line), maxPathBytes) && line[at] != ':' && line[at] > ' '; at++ {
			if line[at] == '-' && numberBetween(line[at:]) && endsInKnown(line[:at], known) {
				paths[i] = line[:at]
				break
			}
		}
	}
	return paths
}

// endsInKnown allows for a tool that shortens the path of a hit and not of its context.
func endsInKnown(path string, known map[string]bool) bool {
	for depth, more := 0, true; more && depth < maxPathDepth; depth++ {
		if known[path] {
			return true
		}
		_, path, more = strings.Cut(path, "/")
	}
	return false
}

func pathOfHit(line string) string {
	head := line[:min(len(line), maxPathBytes)]
	at := strings.IndexAny(head, ": \t\x1b")
	if at <= 0 || line[at] != ':' || !numberBetween(line[at:]) || !strings.ContainsAny(line[:at], "./") {
		return ""
	}
	return line[:at]
}

// numberBetween reports whether s begins with a number between two of the same separator.
func numberBetween(s string) bool {
	end := 1 + digitsAt(s[1:])
	return end > 1 && end < len(s) && s[end] == s[0]
}
