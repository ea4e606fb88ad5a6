package tidy

import (
	"strings"

	"github.com/ibid/ibid/internal/toolcall"
)

const (
	maxPathBytes = 512
	// minHoistedBytes is what saying a path once must save.
	minHoistedBytes = 24
	contextBreak    = "--"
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
			if line[at] == '-' && numberBetween(line[at:]) && known[line[:at]] {
				paths[i] = line[:at]
				break
			}
		}
	}
	return paths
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
