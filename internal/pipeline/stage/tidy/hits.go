package tidy

import (
	"strings"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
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
func groupHits(prints toolcall.Prints, text string, followed bool) string {
	if !prints.Any(toolcall.Hits) {
		return text
	}
	lines, ending := splitLines(text)
	places := placesOf(lines)
	for i, p := range places {
		// Dedup takes a lone number for a line's only if a path is before it.
		if len(lines[i])-len(p.path) >= foldableBytes && !follows(places, i) && !follows(places, i+1) {
			places[i] = place{}
		}
	}
	out := make([]string, 0, len(lines))
	for start := 0; start < len(lines); {
		path := places[start].path
		end, hits := endOfGroup(lines, places, start)
		if (hits-1)*len(path) < minHoistedBytes {
			out = append(out, lines[start:end]...)
			start = end
			continue
		}
		out = append(out, path+":")
		for ; start < end; start++ {
			if lines[start] == contextBreak {
				out = append(out, contextBreak)
			} else {
				out = append(out, lines[start][len(path)+1:])
			}
		}
		if end < len(lines) || followed {
			out = append(out, "")
		}
		if end+1 < len(lines) && lines[end] == contextBreak && places[end+1].path != "" {
			start++
		}
	}
	return strings.Join(out, "\n") + ending
}

// endOfGroup returns where the lines of one file end, and how many they are. A
// search gives them in rising order.
func endOfGroup(lines []string, places []place, start int) (end, hits int) {
	end, hits = start+1, 1
	for places[start].path != "" && end < len(lines) {
		next := end
		if lines[next] == contextBreak && next+1 < len(lines) {
			next++
		}
		if places[next].path != places[start].path || places[next].number <= places[end-1].number {
			break
		}
		end = next + 1
		hits++
	}
	return end, hits
}

// follows reports whether line i is the next line of the same file as the line before.
func follows(places []place, i int) bool {
	return i > 0 && i < len(places) && places[i] == place{places[i-1].path, places[i-1].number + 1}
}
