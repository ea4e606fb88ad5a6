package dedup

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// foldStretches folds those that begin on the first line not yet shown, and on the line
// where each of them ends. If it has tried any, it is done with those lines and says so.
func (f *folder) foldStretches(t target) bool {
	from := int(t.lines[t.shown].start)
	s, ok := f.nextOnLine(t, from)
	if !ok {
		return false
	}
	before, values := len(f.found), t.embeddedJSON(t.shown)
	for ; ok; s, ok = f.nextOnLine(t, from) {
		if isWithinOne(values, s.span) {
			// It is folded as part of that string, where its marker is escaped.
			continue
		}
		// A string before it may be its source, so whether that goes is settled first.
		f.foldEmbedded(t, values, span{from, s.start})
		from = max(from, startOfValueAt(values, s.start))
		reference, pays := f.referToStretch(t, s)
		if !pays {
			continue
		}
		f.accept(reference, s.source, span{reference.Start + s.shift, reference.End + s.shift})
		t.holes = append(t.holes, span{reference.Start, reference.End})
		from = reference.End
		if last := t.lineAt(s.end); last > t.shown {
			for ; t.shown < last; t.shown++ {
				t.hideLine()
			}
			values = t.embeddedJSON(t.shown)
		}
	}
	f.foldEmbedded(t, values, span{from, len(t.text)})
	if len(f.found) > before {
		t.hideLine()
	} else {
		f.above.postLine(t.view, t.shown)
	}
	t.shown++
	return true
}

// nextOnLine takes the next stretch that may pay, if it begins on the first line not yet shown.
func (f *folder) nextOnLine(t target, from int) (stretch, bool) {
	for len(f.found) < maxReferences {
		s, ok := t.stretches.next(t, from, f.KeepLabels)
		if !ok || s.start >= int(t.lines[t.shown].end) {
			break
		}
		t.stretches.drop()
		if f.mayPay(t, s.span) {
			return s, true
		}
	}
	return stretch{}, false
}

// startOfValueAt returns where the value begins that has this offset inside, or else the offset.
func startOfValueAt(values []jsonx.Node, offset int) int {
	if value, found := valueAfter(values, offset); found {
		return min(value.start, offset)
	}
	return offset
}

// isWithinOne allows for the name before a value, and the brackets after it.
func isWithinOne(values []jsonx.Node, s span) bool {
	value, found := valueAfter(values, s.start)
	return found && span{value.start - minPartBytes, value.end + minPartBytes}.contains(s)
}

// valueAfter returns the first value that ends after this offset.
func valueAfter(values []jsonx.Node, offset int) (span, bool) {
	i := sort.Search(len(values), func(i int) bool { return values[i].End > offset })
	if i == len(values) {
		return span{}, false
	}
	return span{values[i].Start, values[i].End}, true
}

func (f *folder) referToStretch(t target, s stretch) (Reference, bool) {
	sourceIsShown := len(s.source.holes.touching(s.inSource())) == 0
	if !sourceIsShown || !f.worthWording(s.span, s.source.source.viewBytes) {
		return Reference{}, false
	}
	t.reached = max(s.start, 1)
	defer func() { t.reached = 0 }()
	quote, which, ok := settleStretch(t.view, &s)
	if !ok {
		return Reference{}, false
	}
	text := t.text[s.start:s.end]
	words := strings.TrimSpace(text)
	name, ok := f.nameOf(s.source, func(other *source) bool { return !leadsOnlyTo(words, quote, other.views...) })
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
		words := strings.TrimSpace(v.text[moved.start:moved.end])
		if quote, ok := uniqueOpening(words, maxQuote, s.source.source.views...); ok && quotable(quote) {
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

func sizeOf(text string) string {
	// Longer "words" are those of a script without spaces, or of minified code.
	const longestWord = 20
	words := len(strings.Fields(text))
	if len(text) > longestWord*words {
		return count(utf8.RuneCountInString(text), "character")
	}
	return count(words, "word")
}
