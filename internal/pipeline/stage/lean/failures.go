package lean

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

const (
	// blockReach is how far a failure's block goes on through lines that are neither routine nor indented.
	blockReach = 24
	// blockEnds is how many rows stay at each end of a block that does not fit.
	blockEnds = 12
)

// alarm is what a line says of a failure.
type alarm struct {
	// isError says that the line stays whatever the cap.
	isError bool
	// isFailure says that it is more than a mention, so that the lines around it are evidence.
	isFailure bool
}

// plain returns line i, less its gutter and its escape codes.
func (p *page) plain(i int) string { return withoutEscapes(p.body(i)) }

// quotesFiles reports whether the text is source or search hits, where "error"
// is mostly a word like any other and red marks a match or a removed line.
func (p *page) quotesFiles() bool {
	return p.output.Any(toolcall.File|toolcall.Numbered|toolcall.Hits|toolcall.Paths|toolcall.Snapshot) &&
		!p.output.Any(toolcall.Log|toolcall.Unknown)
}

// alarmOf reads line i for signs of a failure.
func (p *page) alarmOf(i int) alarm {
	loosely := !p.quotesFiles()
	found := readAlarm(p.plain(i), loosely)
	if loosely && (found.isError && p.failed || slices.ContainsFunc(coloursOf(p.body(i)), isRed)) {
		found.isFailure = true
	}
	return found
}

// nesting is a row's place in the structure that indentation gives.
type nesting struct {
	// isBlank also covers copies, since neither ends a block.
	isBlank bool
	// last is the last of the rows that are indented under this one, or this one.
	last int
}

func (p *page) nestings(rows []row) []nesting {
	type parent struct{ row, indent int }
	var open []parent
	found := make([]nesting, len(rows))
	previous := 0
	closeFrom := func(indent int) {
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			found[open[len(open)-1].row].last = previous
			open = open[:len(open)-1]
		}
	}
	for i, r := range rows {
		plain := p.plain(r.first)
		found[i] = nesting{isBlank: r.copies || strings.TrimSpace(plain) == "", last: i}
		if !found[i].isBlank {
			closeFrom(indentOf(plain))
			open = append(open, parent{i, indentOf(plain)})
			previous = i
		}
	}
	closeFrom(0)
	return found
}

// block is the rows from first to last.
type block struct{ first, last int }

// failureBlocks returns the block around each failure, the shortest first, so that one long one starves no others.
func (s *selection) failureBlocks() []block {
	var blocks []block
	for i, r := range s.rows {
		found := s.alarms[i]
		if r.copies || !found.isFailure && (!found.isError || s.oddities[i].score == 0) {
			continue
		}
		// The indented part is a block of its own, in case there is no room for more.
		last := s.nestings[i].last
		blocks = append(blocks, block{i, last}, block{s.blockEdge(i, -1), s.blockEdge(last, 1)})
	}
	// A long diff or trace has a routine of its own, but starts with its failure.
	for _, b := range s.runsOf(func(o oddity) bool { return o.apart }) {
		start := s.alarms[max(b.first-1, 0) : min(b.first+blockReach, b.last)+1]
		if slices.ContainsFunc(start, func(a alarm) bool { return a.isFailure }) {
			blocks = append(blocks, b)
		}
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.last-a.first, b.last-b.first) })
	return blocks
}

// blockEdge goes up or down from row i until the routine of the text resumes.
func (s *selection) blockEdge(i, step int) int {
	edge := i
	for j := i + step; j >= 0 && j < len(s.rows) && (j-i)*step <= blockReach; j += step {
		switch {
		case s.nestings[j].isBlank:
		case s.oddities[j].routine, s.quotesFiles() && !s.oddities[j].isUnlike():
			return edge
		default:
			edge = j
		}
	}
	return edge
}

// keepBlocks keeps each block whole if it fits, and then the two ends of the others.
func (s *selection) keepBlocks(blocks []block) {
	var unfit []block
	for _, b := range blocks {
		if !s.offerBlock(b) {
			unfit = append(unfit, b)
		}
	}
	for _, b := range unfit {
		s.offerBlock(block{b.first, min(b.first+blockEnds, b.last)})
		s.offerBlock(block{max(b.last-blockEnds, b.first), b.last})
	}
}

// keepOdd offers the rows that are unlike their neighbours, the rarest first, each with what is indented under it.
func (s *selection) keepOdd() {
	var odd []int
	for i, found := range s.oddities {
		if found.score > 0 {
			odd = append(odd, i)
		}
	}
	slices.SortStableFunc(odd, func(a, b int) int { return cmp.Compare(s.oddities[b].score, s.oddities[a].score) })
	for _, i := range odd {
		last := s.nestings[i].last
		if last == i || last-i > blockReach || s.quotesFiles() || !s.offerBlock(block{i, last}) {
			s.offer(i)
		}
	}
}

// keepInterruptions offers each run of rows that interrupts a program's log.
func (s *selection) keepInterruptions() {
	for _, b := range s.runsOf(func(o oddity) bool { return o.interrupts }) {
		s.offerBlock(b)
	}
}

// runsOf returns the runs of rows in a program's log that match, with the blank rows inside them.
func (s *selection) runsOf(matches func(oddity) bool) (runs []block) {
	if s.quotesFiles() {
		return nil
	}
	inRun := false
	for i, found := range s.oddities {
		switch {
		case s.nestings[i].isBlank:
		case !matches(found):
			inRun = false
		case inRun:
			runs[len(runs)-1].last = i
		default:
			runs = append(runs, block{i, i})
			inRun = true
		}
	}
	return runs
}
