package lean

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/text/marker"
)

// numberEvery is the distance between the line numbers that a sparse text keeps.
const numberEvery = 10

// writer turns the rows of a page, in order, into edits.
type writer struct {
	*page
	sparse bool
	edits  []edit
	// counting is the number that a reader who counts lines would give the next, or zero.
	counting int
	// The lines from firstThinned to lastThinned lost what no other marker has.
	firstThinned, lastThinned int
	// thinnedAt is the index of the first such edit.
	thinnedAt int
}

func (w *writer) keep(r row) {
	l := w.lines[r.first]
	if r.copies {
		w.cut(r.first, r.last, "left out, the same as the line above")
		return
	}
	if w.sparse && l.Gutter > 0 && !l.fixed && l.Number == w.counting && l.Number%numberEvery != 0 {
		w.thin(r.first, r.first, edit{start: l.Start, end: l.Start + l.Gutter})
	}
	w.counting = 0
	if l.Gutter > 0 {
		w.counting = l.Number + 1
	}
	if r.clipped {
		start, end := w.middleOf(r.first)
		words := fmt.Sprintf("%d characters of this line left out", utf8.RuneCountInString(w.text[start:end]))
		w.edits = append(w.edits, edit{start: start, end: end, words: words, gap: marker.Span{Start: start, End: end}})
	}
}

// cut replaces the lines from first to last by a marker.
func (w *writer) cut(first, last int, why string) {
	gap, extent := w.gap(first, last)
	e := edit{start: gap.Start, end: gap.End, words: extent + " " + why, gap: gap}
	if w.hostLine > 0 && last < len(w.lines)-1 {
		e.newlines = last - first
	}
	w.edits = append(w.edits, e)
	w.counting = 0
}

// dropBlanks removes the lines from first up to end.
func (w *writer) dropBlanks(first, end int) {
	if first < end {
		w.thin(first, end-1, edit{start: w.lines[first].Start, end: w.afterLine(end - 1)})
	}
}

func (w *writer) afterLine(i int) int { return min(w.lines[i].End+1, len(w.text)) }

func (w *writer) thin(first, last int, e edit) {
	if w.firstThinned < 0 {
		w.firstThinned, w.thinnedAt = first, len(w.edits)
	}
	w.lastThinned = last
	w.edits = append(w.edits, e)
}

// finish adds the marker that leads back to what thinning removed.
func (w *writer) finish() []edit {
	if w.firstThinned < 0 {
		return w.edits
	}
	first, at := w.firstThinned, w.thinnedAt
	// Start with the line before, which shows its number, unless that was edited or must stay beside its neighbour.
	if first > 0 && !w.lines[first-1].fixed && (at == 0 || w.edits[at-1].end <= w.lines[first-1].Start) {
		first--
	}
	gap, extent := w.gap(first, w.lastThinned)
	gap.End = w.afterLine(w.lastThinned)
	words := extent + " follow without their blank lines"
	if w.sparse {
		words = extent + " follow with only every tenth line number"
	}
	return slices.Insert(w.edits, at, edit{start: gap.Start, end: gap.Start, words: words, newlines: 1, gap: gap})
}
