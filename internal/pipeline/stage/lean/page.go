package lean

import (
	"fmt"
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/hostlines"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	// markerTokens is about what a marker costs, with its newline.
	markerTokens = 20
	// failureTail is how many last lines of a failure stay, blank ones aside.
	failureTail = 3
)

// page is a text that is not JSON, as lines.
type page struct {
	*shortener
	text  string
	lines []line
	// numbered says that some lines have a gutter.
	numbered bool
	// looksNumbered says that most lines begin with a number, which a reader may take for theirs.
	looksNumbered bool
}

type line struct {
	dedup.Line
	// fixed lines stay exactly as they are.
	fixed bool
}

func (s *shortener) newPage(text string) *page {
	p := &page{shortener: s, text: text}
	guards := dedup.Guarded(text)
	found := s.output.Prefixes().Lines(text)
	hasGutters := s.hostLine == 0 && (s.output.Any(toolcall.Numbered) || s.output.Reads) && mostlyNumbered(found)
	p.looksNumbered = s.output.Reads && !hasGutters && mostlyNumbered(dedup.Lines(text))
	// Then a line without a number is the host's note, and a gap that took it would have no true numbers.
	onlyNumbered := hasGutters && (s.output.Reads || s.output.Prints == toolcall.Numbered)
	p.lines = make([]line, len(found))
	for i, l := range found {
		// Elsewhere a number that starts a line is data, or says where a hit is.
		if !hasGutters || l.MayBeHit && !s.output.Reads {
			l.Number, l.Gutter = 0, 0
		}
		p.numbered = p.numbered || l.Gutter > 0
		for len(guards) > 0 && guards[0].End <= l.Start {
			guards = guards[1:]
		}
		isGuarded := len(guards) > 0 && guards[0].Start <= l.End
		p.lines[i] = line{Line: l, fixed: isGuarded || onlyNumbered && l.Gutter == 0 || statesExit(text[l.Start:l.End])}
	}
	if s.failed {
		p.fixTail()
	}
	return p
}

// fixTail keeps a failure's last lines.
func (p *page) fixTail() {
	for i, left := len(p.lines)-1, failureTail; i >= 0 && left > 0; i-- {
		p.lines[i].fixed = true
		if !p.isBlank(i) && !hostlines.IsTrailer(p.body(i)) {
			left--
		}
	}
}

func mostlyNumbered(lines []dedup.Line) bool {
	numbered := 0
	for _, l := range lines {
		if l.Gutter > 0 {
			numbered++
		}
	}
	return 2*numbered > len(lines)
}

// body returns line i, less its gutter.
func (p *page) body(i int) string { return p.text[p.lines[i].Start+p.lines[i].Gutter : p.lines[i].End] }

func (p *page) isBlank(i int) bool { return strings.TrimSpace(p.body(i)) == "" }

// row is what takes one line of the output unless it is cut: a line, or a run of
// copies of the line before.
type row struct {
	first, last int
	copies      bool
	// clipped says that the middle of the line is left out.
	clipped bool
	kept    bool
	tokens  int
}

// edits works out the shortened text. To thin is to remove blank lines or line numbers.
func (p *page) edits(thin bool) []edit {
	sparse := thin && p.SparseNumbers && p.numbered
	// Without their numbers, blank lines are free and needed for counting.
	// In what a program prints, one can be all that parts a wrong value from the right one.
	rows := p.rows(thin && !sparse && !p.isGrouped() && p.quotesFiles() && !p.failed)
	p.extract(rows, thin)

	w := writer{page: p, sparse: sparse, firstThinned: -1}
	next := 0
	for i := 0; i < len(rows); i++ {
		r := rows[i]
		if r.kept {
			w.dropBlanks(next, r.first)
			w.keep(r)
			next = r.last + 1
			continue
		}
		for i+1 < len(rows) && !rows[i+1].kept {
			i++
		}
		end := len(p.lines)
		if i+1 < len(rows) {
			end = rows[i+1].first
		}
		w.cut(next, end-1, "left out")
		next = end
	}
	w.dropBlanks(next, len(p.lines))
	return w.finish()
}

// isGrouped reports whether lines may stand under a path, in groups that a blank line ends.
func (p *page) isGrouped() bool {
	return p.output.Any(toolcall.Hits|toolcall.Paths) && !p.output.Any(toolcall.File|toolcall.Unknown)
}

func (p *page) rows(dropBlanks bool) []row {
	rows := make([]row, 0, len(p.lines))
	for i := 0; i < len(p.lines); i++ {
		if dropBlanks && p.isBlank(i) && !p.lines[i].fixed {
			continue
		}
		rows = append(rows, row{first: i, last: i, kept: true})
		last := i
		for last+1 < len(p.lines) && !p.lines[last+1].fixed && p.repeats(last+1) {
			last++
		}
		if last == i {
			continue
		}
		if p.copiesPay(i+1, last) {
			rows = append(rows, row{first: i + 1, last: last, copies: true, kept: true})
		} else if !dropBlanks || !p.isBlank(i) {
			for j := i + 1; j <= last; j++ {
				rows = append(rows, row{first: j, last: j, kept: true})
			}
		}
		i = last
	}
	return rows
}

// repeats reports whether line i says nothing but what the line above does. A number that skips says more.
func (p *page) repeats(i int) bool {
	above, l := p.lines[i-1], p.lines[i]
	if l.Gutter == 0 || above.Gutter == 0 {
		return l.Gutter == above.Gutter && p.body(i) == p.body(i-1)
	}
	return l.Number == above.Number+1 && p.body(i) == p.body(i-1)
}

func (p *page) copiesPay(first, last int) bool {
	const sampleBytes = 4 << 10
	copies := p.text[p.lines[first].Start:p.lines[last].End]
	if p.isBlank(first) || len(copies) <= 2*markerTokens {
		return false
	}
	sample := copies[:min(len(copies), sampleBytes)]
	return p.Count(sample) > markerTokens+markerTokens/2
}

// gap describes the lines from first to last by their true numbers: the file's
// where they are known, or else their place in the output.
func (p *page) gap(first, last int) (gap marker.Span, extent string) {
	gap = marker.Span{Start: p.lines[first].Start, End: p.lines[last].End, FirstLine: first + 1, HasGutter: true}
	for i := first; i <= last && gap.HasGutter; i++ {
		gap.HasGutter = p.lines[i].Gutter > 0 && p.lines[i].Number == p.lines[first].Number+i-first
	}
	noun := "line"
	switch {
	case p.hostLine > 0:
		gap.FirstLine = p.hostLine + first
	case gap.HasGutter:
		gap.FirstLine = p.lines[first].Number
	case p.output.Reads && !p.numbered && !p.looksNumbered:
		gap.FirstLine = p.output.FirstLine + first
	default:
		noun = "output line"
	}
	if first == last {
		return gap, fmt.Sprintf("%s %d", noun, gap.FirstLine)
	}
	return gap, fmt.Sprintf("%ss %d-%d", noun, gap.FirstLine, gap.FirstLine+last-first)
}
