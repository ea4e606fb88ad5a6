package tidy

import (
	"strings"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// unpadNumbers drops the spaces before line numbers, which cost two tokens a
// line. The number, its separator and the file's text stay.
func unpadNumbers(prints toolcall.Prints, text string) string {
	firstLine, _, _ := strings.Cut(text, "\n")
	if !prints.Any(toolcall.Numbered) && (prints != toolcall.Edited || !strings.Contains(firstLine, "`cat -n`")) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		unpadded := strings.TrimLeft(line, " ")
		if n := digitsAt(unpadded); n > 0 && (strings.HasPrefix(unpadded[n:], "\t") || strings.HasPrefix(unpadded[n:], "→")) {
			line = unpadded
		}
		out.WriteString(line)
	}
	return out.String()
}
