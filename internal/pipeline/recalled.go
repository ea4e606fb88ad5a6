package pipeline

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/marker"
)

// recalledParts returns, in order, what stands between a pair of these tags in a user's
// message. That is where memory plugins put what they recall.
func recalledParts(content blocks, tags []config.Tag) []marker.Span {
	var parts []marker.Span
	for block, text := range content {
		var found []marker.Span
		for _, tag := range tags {
			found = append(found, insideTag(text, string(tag))...)
		}
		slices.SortFunc(found, func(a, b marker.Span) int { return a.Start - b.Start })
		end := 0
		for _, part := range found {
			// A pair within another pair is covered already.
			if part.Start >= end {
				part.Block = block
				parts = append(parts, part)
				end = part.End
			}
		}
	}
	return parts
}

// insideTag goes by each closing tag and the last opening before it, so that a user who
// only mentions the tag earlier does not have their own words folded.
func insideTag(text, tag string) []marker.Span {
	var parts []marker.Span
	closing := "</" + tag + ">"
	for done := 0; ; {
		length := strings.Index(text[done:], closing)
		if length < 0 {
			return parts
		}
		if start, found := afterLastOpening(text[done:done+length], tag); found {
			parts = append(parts, marker.Span{Start: done + start, End: done + length})
		}
		done += length + len(closing)
	}
}

// afterLastOpening allows for attributes, as in <memories count="3">.
func afterLastOpening(text, tag string) (offset int, found bool) {
	at := max(strings.LastIndex(text, "<"+tag+">"), strings.LastIndex(text, "<"+tag+" "))
	if at < 0 {
		return 0, false
	}
	length := strings.IndexByte(text[at:], '>')
	return at + length + 1, length >= 0
}
