package marker

import "strings"

// WayBack is the sentence of an introduction that says how to get a marker's text.
type WayBack string

// An introduction names the tool and the command, unless it is known what the model has.
const (
	ByTool    WayBack = toGetTheText + "pass the id to the " + ExpandTool + " tool"
	ByCommand WayBack = toGetTheText + "run: ibid expand "
	ByAsking  WayBack = toGetTheText + "make the same call again"

	toGetTheText = ". To get the text, "
)

// Replace makes the marker with this id, in text, name only this way back. No way needs an
// escape, so the marker may stand inside JSON. The zero WayBack changes nothing.
func (w WayBack) Replace(text, id string) string {
	switch w {
	case "":
		return text
	case ByCommand:
		return strings.Replace(text, wayBack+id, string(w)+id, 1)
	}
	return strings.Replace(text, wayBack+id, string(w), 1)
}

// beginsWayBack reports whether text begins with any of the ways, as a marker has it.
func beginsWayBack(text string) bool {
	for _, way := range []string{wayBack, string(ByCommand)} {
		if rest, found := strings.CutPrefix(text, way); found && leadingDigits(rest) != "" {
			return true
		}
	}
	return strings.HasPrefix(text, string(ByTool)+"]") || strings.HasPrefix(text, string(ByAsking)+"]")
}
