package sight

import (
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

const (
	// minEdited is the length from which a line that an edit names must have been read. "}" need not.
	minEdited = 8
	// minQuoted is the length from which any other line counts as copied. A model writes a
	// shorter one, such as "for _, line := range lines {", without looking.
	minQuoted = 40
)

// oldTextKey matches the end of what stands before the text that an editing tool replaces.
var oldTextKey = lazy.Regexp(`(?i)"(old_?(str|string|text|content)|search|find)"\s*:\s*$`)

// linesIn returns the lines that a model edits or quotes in these events.
func linesIn(events []event.Event) (lines []string) {
	add := func(line string, least int) {
		// The sign is that of a patch or a quotation.
		line = strings.TrimSpace(strings.TrimLeft(line, "+-> \t"))
		if len(line) >= least {
			lines = append(lines, line)
		}
	}
	for _, e := range events {
		for line := range strings.Lines(e.Text) {
			for part := range strings.SplitSeq(line, "`") {
				add(part, minQuoted)
			}
		}
		arguments := string(e.Args)
		for start, end := range jsonx.Literals(arguments) {
			const keyReach = 24
			isOldText := oldTextKey().MatchString(arguments[max(start-keyReach, 0):start])
			text := jsonx.Unescape(arguments[start+1:end-1], maxEscapes)
			isPatch := strings.Contains(text, "*** Update File: ") || strings.Contains(text, "\n@@ ")
			for line := range strings.Lines(text) {
				least := minQuoted
				if isOldText || isPatch && strings.ContainsAny(line[:1], "- ") {
					least = minEdited
				}
				add(line, least)
			}
		}
	}
	return lines
}
