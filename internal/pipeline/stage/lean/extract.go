package lean

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

const (
	// errorContext is how many rows on each side of an error are its surroundings.
	errorContext = 2
	// The head and the tail are each offered 1/edgeShare of the cap before the outline is.
	edgeShare = 6
	// bridge is the longest run of rows that is shown rather than given a marker.
	bridge = 2
	// A line is clipped if it takes more than 1/lineShare of a cap in tokens.
	lineShare    = 2
	minClipBytes = 40
	// reservedTokens pay for the note on thinning and for the introduction.
	reservedTokens = 70
	noCap          = math.MaxInt32 / 8
	// Odd lines have at least 1/oddShare of a cap, and the blocks of failures
	// blockCaps caps, on top of what is kept before them.
	oddShare  = 2
	blockCaps = 2
)

// size is an amount of output.
type size struct{ lines, tokens int }

func (s size) fits(limit size) bool { return s.lines <= limit.lines && s.tokens <= limit.tokens }

// selection is the rows chosen so far, and what they take with the markers between them.
type selection struct {
	*page
	rows  []row
	used  size
	limit size
	// headings gives each row the row that names its path, or -1.
	headings []int
	// These have an entry for each row.
	alarms   []alarm
	nestings []nesting
	oddities []oddity
}

// extract clears the kept flag of rows until the rest fit the caps.
func (p *page) extract(rows []row, thinned bool) {
	s := selection{page: p, rows: rows, limit: size{cmp.Or(p.MaxLines, noCap), cmp.Or(p.MaxTokens, noCap)}}
	if len(p.lines) <= s.limit.lines && p.fitsTokenCap() {
		return
	}
	s.limit.tokens -= reservedTokens
	if thinned && (p.SparseNumbers || len(rows) < len(p.lines)) {
		s.limit.lines--
	}
	whole := size{lines: len(rows)}
	s.alarms = make([]alarm, len(rows))
	for i := range rows {
		s.alarms[i] = p.alarmOf(rows[i].first)
		whole.tokens += s.tokensOf(i)
	}
	if whole.fits(s.limit) || len(rows) == 0 {
		return
	}
	for i := range rows {
		rows[i].kept = false
	}
	s.used = size{1, markerTokens}
	s.findHeadings()
	s.nestings = p.nestings(rows)
	s.oddities = p.oddities(rows)
	s.choose()
}

// fitsTokenCap counts tokens only if it must: a text has no more of them than bytes.
func (p *page) fitsTokenCap() bool {
	return p.MaxTokens == 0 || len(p.text) <= p.MaxTokens || p.Count(p.text) <= p.MaxTokens
}

// choose keeps rows in the order of their worth.
func (s *selection) choose() {
	errors := s.keepRequired()
	required, limit := s.used, s.limit
	s.offer(0)
	for i := len(s.rows) - 1; i >= max(0, len(s.rows)-failureTail); i-- {
		s.offer(i)
	}
	// Error lines alone may fill the cap, and must not crowd out what explains them.
	s.limit.lines = max(limit.lines, required.lines+limit.lines/oddShare)
	s.limit.tokens = max(limit.tokens, required.tokens+limit.tokens/oddShare)
	s.keepOdd()
	s.limit = size{s.used.lines + blockCaps*limit.lines, s.used.tokens + blockCaps*limit.tokens}
	s.keepBlocks(s.failureBlocks())
	s.limit = limit
	s.keepInterruptions()
	for distance := 1; distance <= errorContext; distance++ {
		for _, i := range errors {
			s.offer(i - distance)
			s.offer(i + distance)
		}
	}
	s.growEdges(size{s.used.lines + 2*(s.limit.lines/edgeShare), s.used.tokens + 2*(s.limit.tokens/edgeShare)})
	s.keepOutline()
	s.growEdges(s.limit)
	s.closeSmallGaps()
}

// tokensOf counts a row, and decides whether it is too long to show whole.
func (s *selection) tokensOf(i int) int {
	r := &s.rows[i]
	l := s.lines[r.first]
	switch {
	case s.MaxTokens == 0:
		return 0
	case r.copies:
		r.tokens = markerTokens + markerTokens/2
		return r.tokens
	}
	r.tokens = s.Count(s.text[l.Start:l.End]) + 1
	if r.tokens > s.MaxTokens/lineShare && !l.fixed && !s.alarms[i].isError {
		if start, end := s.middleOf(r.first); end-start > 8*markerTokens {
			r.clipped = true
			r.tokens = s.Count(s.text[l.Start:start]) + markerTokens + s.Count(s.text[end:l.End])
		}
	}
	return r.tokens
}

// middleOf returns the part of a long line that clipping removes.
func (p *page) middleOf(i int) (start, end int) {
	l, edge := p.lines[i], max(p.MaxTokens/lineShare/2, minClipBytes)
	start, end = l.Start+l.Gutter+edge, l.End-edge
	for start < end && !utf8.RuneStart(p.text[start]) {
		start++
	}
	for start < end && !utf8.RuneStart(p.text[end]) {
		end--
	}
	return start, end
}

// keepRequired keeps the rows that stay whatever the cap, and returns those that are errors.
func (s *selection) keepRequired() (errors []int) {
	for i, r := range s.rows {
		isError := !r.copies && s.alarms[i].isError
		if isError {
			errors = append(errors, i)
		}
		if isError || s.lines[r.first].fixed {
			s.set(s.headings[i], true)
			s.set(i, true)
		}
	}
	return errors
}

func (s *selection) findHeadings() {
	s.headings = make([]int, len(s.rows))
	heading := -1
	for i, r := range s.rows {
		s.headings[i] = -1
		body := s.plain(r.first)
		switch {
		case r.copies:
			s.headings[i] = i - 1
		case strings.HasPrefix(body, "diff --git ") || strings.HasPrefix(body, "==> ") && strings.HasSuffix(body, " <=="):
			heading = i
		case !s.isGrouped():
			s.headings[i] = heading
		case body != "" && strings.IndexByte("0123456789- ", body[0]) >= 0:
			s.headings[i] = heading
		case strings.HasSuffix(body, ":") || strings.HasSuffix(body, "/"):
			heading = i
		default:
			heading = -1
		}
	}
}

func (s *selection) isCut(i int) bool { return i >= 0 && i < len(s.rows) && !s.rows[i].kept }

// set keeps or cuts a row, and reports whether that changed anything.
func (s *selection) set(i int, kept bool) bool {
	if i < 0 || s.rows[i].kept == kept {
		return false
	}
	// Keeping a row splits its gap, shortens it or closes it.
	markers, sign := -1, 1
	for _, neighbour := range []int{i - 1, i + 1} {
		if s.isCut(neighbour) {
			markers++
		}
	}
	if !kept {
		sign = -1
	}
	s.rows[i].kept = kept
	s.used.lines += sign * (1 + markers)
	s.used.tokens += sign * (s.rows[i].tokens + markers*markerTokens)
	return true
}

// offer keeps a row if it fits, with its heading and the few rows that part it
// from one already kept. It reports whether the row is kept.
func (s *selection) offer(i int) bool {
	if !s.isCut(i) {
		return true
	}
	wanted := []int{i}
	for _, step := range []int{-1, 1} {
		reach := 1
		for reach <= bridge && s.isCut(i+step*reach) {
			reach++
		}
		for j := 1; j < reach && !s.isCut(i+step*reach); j++ {
			wanted = append(wanted, i+step*j)
		}
	}
	return s.offerAll(wanted)
}

// offerBlock keeps all of a block or, if that does not fit, adds none of it.
func (s *selection) offerBlock(b block) bool {
	if b.last-b.first >= min(s.limit.lines, s.limit.tokens) {
		return false
	}
	var wanted []int
	for i := b.first; i <= b.last; i++ {
		wanted = append(wanted, i)
	}
	return s.offerAll(wanted)
}

func (s *selection) offerAll(wanted []int) bool {
	var added []int
	for _, i := range wanted {
		// Copies need the line above, which in turn needs its path.
		for j := i; s.set(j, true); j = s.headings[j] {
			added = append(added, j)
		}
	}
	if len(added) == 0 || s.used.fits(s.limit) {
		return true
	}
	for _, j := range added {
		s.set(j, false)
	}
	return false
}

// growEdges lengthens the head and the tail in turn, up to a size.
func (s *selection) growEdges(until size) {
	defer func(limit size) { s.limit = limit }(s.limit)
	s.limit = size{min(s.limit.lines, until.lines), min(s.limit.tokens, until.tokens)}
	head, tail := 0, len(s.rows)-1
	for headGrows, tailGrows := true, true; (headGrows || tailGrows) && head <= tail; {
		headGrows = headGrows && s.offer(head)
		if headGrows {
			head++
		}
		tailGrows = tailGrows && s.offer(tail)
		if tailGrows {
			tail--
		}
	}
}

// keepOutline offers the headings and declarations, the outermost first.
func (s *selection) keepOutline() {
	var nested []int
	for i, r := range s.rows {
		body := s.plain(r.first)
		switch {
		case r.kept || r.copies || !startsSection(body):
		case body[0] == ' ' || body[0] == '\t':
			nested = append(nested, i)
		default:
			s.offer(i)
		}
	}
	for _, i := range nested {
		s.offer(i)
	}
}

// closeSmallGaps shows the rows between required ones that are shorter than their marker.
func (s *selection) closeSmallGaps() {
	overCap := !s.used.fits(s.limit)
	for start, end := 0, 0; start < len(s.rows); start = end + 1 {
		for end = start; s.isCut(end); {
			end++
		}
		if end == start || end > start+1 && !overCap {
			continue
		}
		text := s.text[s.lines[s.rows[start].first].Start:s.lines[s.rows[end-1].last].End]
		if len(text) < 8*markerTokens && s.Count(text) < markerTokens {
			for i := start; i < end; i++ {
				s.set(i, true)
			}
		}
	}
}
