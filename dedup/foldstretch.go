package dedup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// foldStretches folds those that begin on the first line not yet shown, and on the line
// where each of them ends. It reports whether there was one.
func (f *folder) foldStretches(t target) bool {
	from, folded := int(t.lines[t.shown].start), false
	for len(f.found) < maxReferences {
		s, ok := t.stretches.next(t, from, f.KeepLabels)
		if !ok || s.start >= int(t.lines[t.shown].end) {
			break
		}
		t.stretches.drop()
		reference, ok := f.referToStretch(t, s)
		if !ok {
			continue
		}
		f.found = append(f.found, reference)
		t.holes = append(t.holes, s.span)
		for last := t.lineAt(s.end); t.shown < last; t.shown++ {
			t.hideLine()
		}
		from, folded = s.end, true
	}
	if folded {
		t.hideLine()
		t.shown++
	}
	return folded
}

func (f *folder) referToStretch(t target, s stretch) (Reference, bool) {
	sourceIsShown := len(s.source.holes.touching(s.inSource())) == 0
	if !sourceIsShown || !f.mayPay(t, s.span) || !f.worthWording(s.span, s.source.source.viewBytes) {
		return Reference{}, false
	}
	quote, which, ok := settleStretch(t.view, &s)
	if !ok {
		return Reference{}, false
	}
	text := t.text[s.start:s.end]
	words := strings.TrimSpace(text)
	name, ok := f.nameOf(s.source, func(other *source) bool { return !other.leadsOnlyTo(words, quote) })
	if !ok {
		return Reference{}, false
	}
	reference := f.newReference(t, s.source)
	reference.Start, reference.End, reference.InLine = s.start, s.end, true
	reference.PrefixInDoubt = strings.Contains(text, "\n") && looksPrefixed(text)
	reference.description = describe(sizeOf(words), name, which+inQuotes(quote)+" to "+inQuotes(closing(words)))
	return reference, f.pays(t, reference, 0)
}

// settleStretch trims s to begin with words that can be told from all others in the source,
// as passages of one document cannot by their shared title. It returns those words, and which
// of the places that have them is meant.
func settleStretch(v *view, s *stretch) (quote, which string, ok bool) {
	const maxMoves = 3
	moved := *s
	for range 1 + maxMoves {
		if quote, ok := uniqueOpening(s.source.source, strings.TrimSpace(v.text[moved.start:moved.end])); ok {
			*s = moved
			return quote, "", true
		}
		moved.start += maxQuote / 2
		for moved.start < moved.end && !isStartEdge(v.text, moved.start) {
			moved.start++
		}
		if moved.len() < minStretchBytes {
			break
		}
	}
	text := strings.TrimLeftFunc(v.text[s.start:s.end], unicode.IsSpace)
	quote = opening(text, maxQuote/2)
	rank := rankIn(s.source, s.inSource().end-len(text), quote)
	return quote, "the " + humanize.Ordinal(rank) + " ", rank <= maxRank && quotable(quote)
}

// rankIn counts the places in v's source that words fit, up to this offset of v.
func rankIn(v *view, offset int, words string) int {
	rank := 1
	for _, other := range v.source.views {
		// Each string of a document has a view of its own, and must not count twice.
		if other != v && other.holdsJSON {
			continue
		}
		for at := range placesOpeningWith(other.text, words) {
			if other == v && at >= offset {
				break
			}
			if len(other.holes.touching(span{at, at + 1})) == 0 {
				rank++
			}
		}
		if other == v {
			break
		}
	}
	return rank
}

func sizeOf(text string) string {
	// Longer "words" are those of a script without spaces, or of minified code.
	const longestWord = 20
	words := len(strings.Fields(text))
	if len(text) > longestWord*words {
		return count(utf8.RuneCountInString(text), "character")
	}
	return count(words, "word")
}

// uniqueOpening returns the first words of text, as many as fit no other text in src.
func uniqueOpening(src *source, text string) (quote string, ok bool) {
	for size := minQuote; size <= maxQuote && len(quote) < len(text); size = max(size, len(quote)) + minQuote/2 {
		quote = opening(text, size)
		if src.leadsOnlyTo(text, quote) {
			return quote, quotable(quote)
		}
	}
	return "", false
}

// leadsOnlyTo reports whether text stands at every place in the source that a quote of words fits.
func (s *source) leadsOnlyTo(text, words string) bool {
	return !slices.ContainsFunc(s.views, func(v *view) bool {
		compared := 0
		for at := range placesOpeningWith(v.text, words) {
			if len(v.holes.touching(span{at, at + 1})) > 0 {
				continue
			}
			// Copies that overlap are not compared: that would be quadratic in a flood.
			if at < compared {
				return true
			}
			same := commonPrefix(text, v.text[at:])
			compared = at + same
			// A JSON string has a view of its own, where the comparison goes on past its escapes.
			atEscape := len(s.views) > 1 && strings.HasPrefix(v.text[compared:], `\`)
			if same < len(text) && !atEscape {
				return true
			}
		}
		return false
	})
}
