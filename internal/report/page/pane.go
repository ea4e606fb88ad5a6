package page

import (
	"encoding/json"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// span is a part of a text, in bytes.
type span struct{ start, end int }

func (s span) fits(text string) bool { return 0 <= s.start && s.start <= s.end && s.end <= len(text) }

// The kinds of mark, each of which is a class in the style sheet.
const (
	foldedMark  = "folded"
	removedMark = "removed"
	nameMark    = "name"
	cutMark     = "cut"
	markerMark  = "marker"
)

type mark struct {
	span
	kind string
}

// pane is a text to show, with marks that do not overlap.
type pane struct {
	title, text string
	marks       []mark
}

// MarshalJSON gives the marks in order, and counts as JavaScript does.
func (p *pane) MarshalJSON() ([]byte, error) {
	type markJSON struct {
		Start int    `json:"start"`
		End   int    `json:"end"`
		Kind  string `json:"kind"`
	}
	units := unitCounter{text: p.text}
	marks := []markJSON{}
	for _, m := range slices.SortedFunc(slices.Values(p.marks), func(a, b mark) int { return a.start - b.start }) {
		marks = append(marks, markJSON{units.before(m.start), units.before(m.end), m.kind})
	}
	return json.Marshal(map[string]any{"title": p.title, "text": p.text, "marks": marks})
}

// unitCounter turns offsets in bytes into offsets in UTF-16 units. It must be asked in rising order.
type unitCounter struct {
	text         string
	bytes, units int
}

// before counts a byte that is not UTF-8 as the one character that JSON puts in its place.
func (c *unitCounter) before(offset int) int {
	for c.bytes < min(offset, len(c.text)) {
		r, size := utf8.DecodeRuneInString(c.text[c.bytes:])
		c.bytes += size
		c.units += utf16.RuneLen(r)
	}
	return c.units
}
