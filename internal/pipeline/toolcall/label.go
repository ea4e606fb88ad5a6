package toolcall

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/text/marker"
)

// InertName spells out each character that no tool's name needs. A server chooses its
// tools' names, and one must not end a marker, open a tag or reorder the line.
func InertName(name string) string {
	var out strings.Builder
	for _, r := range shorten(dedup.OneLine(name), maxToolBytes) {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(`_-.:/@\ …`, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return shorten(out.String(), maxToolBytes)
}

// inert shortens text for a marker, stopping before anything that could end the
// marker, or open a tag or another marker.
func inert(text string) string {
	text = dedup.OneLine(text[:min(len(text), 8*maxSubjectBytes)])
	end := unpairedBracket(text)
	for _, opener := range []string{"<", marker.Tag} {
		if at := strings.Index(text[:end], opener); at >= 0 {
			end = at
		}
	}
	if end == len(text) {
		return shorten(text, maxSubjectBytes)
	}
	return shorten(strings.TrimSpace(text[:end])+"…", maxSubjectBytes)
}

// unpairedBracket returns the offset of the first "]" that closes nothing, or the length of text.
func unpairedBracket(text string) int {
	depth := 0
	for at, r := range text {
		switch {
		case r == '[':
			depth++
		case r == ']' && depth == 0:
			return at
		case r == ']':
			depth--
		}
	}
	return len(text)
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for !utf8.RuneStart(text[size]) {
		size--
	}
	return strings.TrimSpace(text[:size]) + "…"
}
