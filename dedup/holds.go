package dedup

import (
	"slices"
	"strings"
)

// Holds reports whether one source has all of text, as lines or as JSON values.
// What looks like a prefix in text need not be in the source.
func (x *Index) Holds(text string) bool {
	// Lines taken from a diff need a header again to be read as signed.
	asDiff := newView(&source{}, "@@\n"+text)
	return x.holdsLines(asDiff) || x.holdsLines(newView(&source{}, "\n"+text)) || x.contains(text)
}

// HoldsExactly is like [Index.Holds], for a text that has no prefixes.
func (x *Index) HoldsExactly(text string) bool {
	return x.holdsLines(newView(&source{prefixes: &Prefixes{}}, "\n"+text)) || x.contains(text)
}

// holdsLines reports whether one source has all the lines of v but its first.
func (x *Index) holdsLines(v *view) bool {
	return len(v.lines) > 1 && longestRun(v, 1, x).length == len(v.lines)-1
}

func (x *Index) contains(text string) bool {
	for _, src := range x.sources {
		if slices.ContainsFunc(src.views, func(v *view) bool { return strings.Contains(v.text, text) }) {
			return true
		}
	}
	return false
}
