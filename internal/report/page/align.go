package page

import (
	"regexp"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// alignTime bounds the search for what two texts share. Real results take milliseconds.
const alignTime = 2 * time.Second

// A line may end in a JSON string's escape. White space is no word, since tidy removes it from
// thousands of places. A marker is one word, so that its words match none of those that it replaced.
var (
	linePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\n]*?(?:\n|\\n|$)`) })
	wordPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[ibid \d+: [^\]\n]*\]|\x1b\[[\d;?]*[A-Za-z]|\\.|[\pL\pN_]+|\S`)
	})
)

// match is a part of an original that a stage kept. shift turns its offsets into those of the stage's text.
type match struct {
	span
	shift int
}

// aligner finds what is kept of a text, by whole lines first and by words between those.
type aligner struct {
	original, changed string
	deadline          time.Time
	kept              []match
}

// align returns, in order, the parts of original that changed still has. It reports false if it gave up.
func align(original, changed string) ([]match, bool) {
	if original == changed {
		return []match{{span: span{0, len(original)}}}, true
	}
	a := aligner{original: original, changed: changed, deadline: time.Now().Add(alignTime)}
	var from, to int
	for _, lines := range a.shared(linePattern(), span{0, len(original)}, span{0, len(changed)}) {
		a.keepWords(span{from, lines.start}, span{to, lines.start + lines.shift})
		a.keep(lines)
		from, to = lines.end, lines.end+lines.shift
	}
	a.keepWords(span{from, len(original)}, span{to, len(changed)})
	return a.kept, time.Now().Before(a.deadline)
}

func (a *aligner) keepWords(from, to span) {
	if from.start == from.end || to.start == to.end {
		return
	}
	done := match{span{from.start, from.start}, to.start - from.start}
	end := match{span{from.end, from.end}, to.end - from.end}
	for _, word := range append(a.shared(wordPattern(), from, to), end) {
		a.keepSpace(span{done.end, word.start}, span{done.end + done.shift, word.start + word.shift})
		a.keep(word)
		done = word
	}
}

// keepSpace keeps the white space that two stretches between kept words begin and end with.
func (a *aligner) keepSpace(from, to span) {
	room := min(from.end-from.start, to.end-to.start)
	same := func(i, j int) bool { return a.original[i] <= ' ' && a.original[i] == a.changed[j] }
	head, tail := 0, 0
	for head < room && same(from.start+head, to.start+head) {
		head++
	}
	for head+tail < room && same(from.end-1-tail, to.end-1-tail) {
		tail++
	}
	a.keep(match{span{from.start, from.start + head}, to.start - from.start})
	a.keep(match{span{from.end - tail, from.end}, to.end - from.end})
}

func (a *aligner) keep(m match) {
	last := len(a.kept) - 1
	switch {
	case m.start == m.end:
	case last >= 0 && a.kept[last].end == m.start && a.kept[last].shift == m.shift:
		a.kept[last].end = m.end
	default:
		a.kept = append(a.kept, m)
	}
}

// shared splits a part of each text into pieces, and returns those that both have, in order.
func (a *aligner) shared(piece *regexp.Regexp, from, to span) (matches []match) {
	symbols := map[string]rune{}
	old, oldSymbols := split(a.original, from, piece, symbols)
	fresh, freshSymbols := split(a.changed, to, piece, symbols)
	differ := diffmatchpatch.New()
	// Zero would be no limit.
	differ.DiffTimeout = max(time.Until(a.deadline), 1)
	for _, edit := range differ.DiffMainRunes(oldSymbols, freshSymbols, false) {
		count := utf8.RuneCountInString(edit.Text)
		if edit.Type == diffmatchpatch.DiffEqual {
			for i := range count {
				matches = append(matches, match{old[i], fresh[i].start - old[i].start})
			}
		}
		if edit.Type != diffmatchpatch.DiffInsert {
			old = old[count:]
		}
		if edit.Type != diffmatchpatch.DiffDelete {
			fresh = fresh[count:]
		}
	}
	return matches
}

// split returns the pieces in a part of text. The library compares characters, so each distinct piece gets one.
func split(text string, part span, piece *regexp.Regexp, symbols map[string]rune) (pieces []span, spelled []rune) {
	// From here on lie no surrogates, and more characters than a text of maxItemBytes has distinct pieces.
	const firstSymbol = 0x10000
	for _, at := range piece.FindAllStringIndex(text[part.start:part.end], -1) {
		s := span{part.start + at[0], part.start + at[1]}
		words := text[s.start:s.end]
		if symbols[words] == 0 {
			symbols[words] = firstSymbol + rune(len(symbols))
		}
		pieces = append(pieces, s)
		spelled = append(spelled, symbols[words])
	}
	return pieces, spelled
}
