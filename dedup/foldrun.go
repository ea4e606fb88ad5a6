package dedup

import (
	"slices"
	"strings"
)

func (f *folder) referToRun(t target, r *run) (Reference, bool) {
	if f.KeepLabels && r.span().len() >= minFoldBytes {
		r.leaveLabels()
	}
	isFewChanges := r.length <= fewChanges && r.targetBare && t.lines[r.targetAt].isChanged()
	if r.length == 0 || isFewChanges || !r.pathFitsMarker() || !f.worthWording(r.span(), r.source.source.viewBytes) {
		return Reference{}, false
	}
	hostNumber := 0
	if t.depth == 0 {
		hostNumber = f.FirstLine
	}
	if hostNumber == 0 && !f.mayPay(t, r.span()) {
		return Reference{}, false
	}
	name, start, ok := f.locateRun(r)
	if !ok {
		return Reference{}, false
	}
	reference := f.newReference(t, r.source)
	reference.HasGutter = hostNumber == 0 && r.numbered() || r.dropsGutter()
	if reference.HasGutter {
		reference.FirstLine = int(t.lines[r.targetAt].gutter.number)
	} else if hostNumber > 0 {
		reference.FirstLine = hostNumber + r.targetAt
	}
	lines := t.lines[r.targetAt : r.targetAt+r.length]
	reference.Signed = slices.ContainsFunc(lines, func(l line) bool { return l.sign != 0 })
	reference.PrefixInDoubt = hostNumber == 0 && r.prefixInDoubt()
	reference.description = describe(extentOfRun(r, reference.FirstLine), placeOfRun(r, reference.FirstLine, name), start)
	s := r.span()
	reference.Start, reference.End = s.start, s.end
	if hostNumber > 0 {
		return reference, f.pays(t, reference, r.numberingBonus())
	}
	return reference, f.pays(t, reference, 0)
}

// locateRun trims r to lines that a reader can find, and returns the words for their source and
// their ends. If a quote also fits a source of the same name, it tries a longer one, and
// then the lines after.
func (f *folder) locateRun(r *run) (name, start string, ok bool) {
	moved := *r
	for range maxSkippedLines {
		quote, which, ok := settleRun(&moved)
		if !ok {
			break
		}
		settled := moved
		end := settleEnd(&settled)
		quotes := []string{quote}
		if longer := opening(strings.TrimSpace(settled.firstLine()), maxQuote); which == "" && len(longer) > len(quote) {
			quotes = append(quotes, longer)
		}
		for _, quote := range quotes {
			name, ok := f.nameOf(r.source, func(other *source) bool { return settled.misleadsTo(other, quote) })
			if ok {
				*r = settled
				return name, which + inQuotes(quote) + end, true
			}
		}
		moved.skip(1)
	}
	return "", "", false
}

// numberingBonus is the tokens that a fold gains or loses because the host numbers the lines.
func (r *run) numberingBonus() int {
	// The head and the tail need no padding, so their numbers are saved too.
	if r.targetAt == 0 || r.targetAt+r.length == len(r.target.lines) {
		return paddingTokens * (r.length - 1)
	}
	return -(r.length - 1)
}
