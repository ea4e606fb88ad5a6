package tidy

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// maxPathDepth is how many directories a heading may hold.
const maxPathDepth = 24

// groupPaths says the directory of consecutive paths once, and keeps their order.
// Headings do not nest, so a path is always one heading and one line.
//
//	src/server/
//	 app.go
//	 auth/token.go
func groupPaths(prints toolcall.Prints, text string, followed bool) string {
	if !prints.Any(toolcall.Paths) || strings.Count(text, "/") < 2 {
		return text
	}
	lines, ending := splitLines(text)
	out := make([]string, 0, len(lines))
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && isPath(lines[end], prints) {
			end++
		}
		if end == start {
			out = append(out, lines[start])
			end++
			continue
		}
		grouped, endsUnderHeading := underHeadings(lines[start:end])
		out = append(out, grouped...)
		// An indented line would read as one more path under the heading.
		if endsUnderHeading && (end == len(lines) && followed || end < len(lines) && isIndented(lines[end])) {
			out = append(out, "")
		}
	}
	return strings.Join(out, "\n") + ending
}

// underHeadings returns the lines that list these paths.
func underHeadings(paths []string) (lines []string, endsUnderHeading bool) {
	heading := ""
	for i, width := range chooseHeadings(paths) {
		path := paths[i]
		if path[:width] != heading && width > 0 {
			lines = append(lines, path[:width])
		}
		heading = path[:width]
		if width > 0 {
			path = " " + path[width:]
		}
		lines = append(lines, path)
	}
	return lines, heading != ""
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}

// unclearInPath are signs that a line holds more than one path, or that a part
// of it would read as something else under a heading.
var unclearInPath = []string{"  ", "\t", " -> ", " => ", "/ ", "//", "\x1b", "\x00", "\b"}

func isPath(line string, prints toolcall.Prints) bool {
	directory := line[:strings.LastIndexByte(line, '/')+1]
	if directory == "" || len(line) > maxPathBytes || strings.ContainsAny(directory, " \t\":") {
		return false
	}
	if slices.ContainsFunc(unclearInPath, func(sign string) bool { return strings.Contains(line, sign) }) {
		return false
	}
	if strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
		return false
	}
	for at := 0; at < len(line) && prints.Any(toolcall.Hits); at++ {
		// The rest of a hit, or of its context, is a file's text.
		if line[at] == ':' || line[at] == '-' && (numberBetween(line[at:]) || at > 0 && digitsAt(line) == at) {
			return false
		}
	}
	return true
}

// chooseHeadings returns how many bytes of each path go in a heading, so that the
// listing is shortest. It is a shortest path through (line, depth of its heading).
func chooseHeadings(paths []string) []int {
	type step struct {
		continues uint32 // for each depth, whether the line before has the same heading
		best      uint8  // the cheapest depth to end this line on
	}
	steps := make([]step, len(paths))
	var costs [maxPathDepth + 1]int
	var widths []int
	cheapest := 0
	for i, path := range paths {
		shared := 0
		for i > 0 && shared < len(path) && shared < len(paths[i-1])-1 && path[shared] == paths[i-1][shared] {
			shared++
		}
		widths = headingWidths(widths, path)
		costs[0] = cheapest + len(path)
		for depth := 1; depth < len(widths); depth++ {
			cost := cheapest + widths[depth] + minHoistedBytes
			if widths[depth] <= shared && costs[depth] <= cost {
				cost = costs[depth]
				steps[i].continues |= 1 << depth
			}
			costs[depth] = cost + 1 + len(path) - widths[depth]
			if costs[depth] < costs[steps[i].best] {
				steps[i].best = uint8(depth)
			}
		}
		cheapest = costs[steps[i].best]
	}
	chosen := make([]int, len(paths))
	for i, depth := len(paths)-1, steps[len(paths)-1].best; i >= 0; i-- {
		widths = headingWidths(widths, paths[i])
		chosen[i] = widths[depth]
		if i > 0 && steps[i].continues&(1<<depth) == 0 {
			depth = steps[i-1].best
		}
	}
	return chosen
}

// headingWidths lists zero and the end of each directory in path, reusing buffer.
func headingWidths(buffer []int, path string) []int {
	widths := append(buffer[:0], 0)
	for at := 0; at < len(path)-1 && len(widths) <= maxPathDepth; at++ {
		if path[at] == '/' {
			widths = append(widths, at+1)
		}
	}
	return widths
}
