package dedup

import "strings"

// run is some lines of a result, in a row, that a source has too.
type run struct {
	target, source         *view
	targetAt, sourceAt     int
	length                 int
	targetBare, sourceBare bool // whether gutters or signs are set aside
}

// longestRun finds the longest run that starts at line i of target. Of equal
// runs it takes the newest, and an earlier result before the result itself.
func longestRun(target *view, i int, indexes ...*Index) run {
	var best run
	anchor, ok := target.anchor(i)
	if !ok || target.lines[i].kept {
		return best
	}
	for _, index := range indexes {
		for source, at := range index.lines.candidates(anchor) {
			if r := longestReading(target, i, source, at); r.length > best.length {
				best = r
			}
		}
	}
	return best
}

// longestReading compares the lines from i of target with those from at of source, each
// side with and without its prefixes. Of equal runs it takes the first.
func longestReading(target *view, i int, source *view, at int) run {
	var best run
	canBareTarget := target.hasPrefix(i)
	canBareSource := source.hasPrefix(at) && !source.lines[at].headless
	for reading := range 4 {
		r := run{target: target, source: source, targetAt: i, sourceAt: at,
			targetBare: reading&1 != 0, sourceBare: reading&2 != 0}
		if r.targetBare && !canBareTarget || r.sourceBare && !canBareSource {
			continue
		}
		if reading != 0 && !formsAgree(target, i, source, at) {
			continue
		}
		r.extend()
		if r.length > best.length {
			best = r
		}
	}
	return best
}

func (r *run) extend() {
	var sourceChange byte
	for ; ; r.length++ {
		t, s := r.targetAt+r.length, r.sourceAt+r.length
		if t == len(r.target.lines) || s >= r.source.shown || r.target.lines[t].kept || r.source.lines[s].folded {
			return
		}
		if r.length > 0 && (r.targetBare && !r.targetPrefixContinues(t) || r.sourceBare && !r.sourcePrefixContinues(s)) {
			return
		}
		// Lines from both sides of a diff never stood together in a file.
		if sign := r.source.lines[s].sign; r.sourceBare && (sign == '+' || sign == '-') {
			if sourceChange != 0 && sign != sourceChange {
				return
			}
			sourceChange = sign
		}
		if r.target.body(t, r.targetBare) != r.source.body(s, r.sourceBare) {
			return
		}
	}
}

// targetPrefixContinues reports whether the marker could still give back every
// prefix that it drops. In a search, a change of separator marks the hit.
func (r *run) targetPrefixContinues(t int) bool {
	first, next := &r.target.lines[r.targetAt], &r.target.lines[t]
	if first.sign != 0 {
		return next.sign == first.sign
	}
	sameSeparator := next.gutter.separator == first.gutter.separator || next.gutter.separator == sepNone
	return sameSeparator && r.target.numberFollows(t)
}

func (r *run) sourcePrefixContinues(s int) bool {
	if r.source.lines[r.sourceAt].sign != 0 {
		return r.source.lines[s].sign != 0
	}
	return r.source.numberFollows(s)
}

// leaveHeading ends the run before a "path:" or "dir/" line whose group goes on after
// the run. Without it the rest would seem to belong to the heading before.
func (r *run) leaveHeading() {
	t, end := r.target, r.targetAt+r.length
	if end == len(t.lines) {
		return
	}
	isHit := func(i int) bool {
		g := parseGutter(t.body(i, false))
		return g.pathWidth == 0 && (g.separator == sepColon || g.separator == sepDash) || t.body(i, false) == "--"
	}
	isEntry := func(i int) bool { return strings.HasPrefix(t.body(i, false), " ") }
	inGroup, ending := isEntry, "/"
	if isHit(end) {
		inGroup, ending = isHit, ":"
	}
	at := end
	for at >= r.targetAt && inGroup(at) {
		at--
	}
	if at >= r.targetAt && at < end && strings.HasSuffix(t.body(at, false), ending) {
		r.length = at - r.targetAt
	}
}

// skip drops the run's first lines.
func (r *run) skip(lines int) {
	r.targetAt += lines
	r.sourceAt += lines
	r.length -= lines
}

// span is the run's place in the target. It stops before the last line's ending,
// so that the marker's line ends as that line did.
func (r *run) span() span { return r.target.spanOfLines(r.targetAt, r.length) }

// inSource is the same for its source.
func (r *run) inSource() span { return r.source.spanOfLines(r.sourceAt, r.length) }

func (v *view) spanOfLines(first, count int) span {
	s := span{int(v.lines[first].start), int(v.lines[first+count-1].end)}
	if s.end > s.start && v.text[s.end-1] == '\r' {
		s.end--
	}
	return s
}

// numbered reports whether the run's lines carry consecutive numbers in the target.
func (r *run) numbered() bool {
	for t := r.targetAt + 1; t < r.targetAt+r.length; t++ {
		if !r.target.numberFollows(t) {
			return false
		}
	}
	return r.target.lines[r.targetAt].gutter.width != 0
}

// pathFitsMarker reports whether a marker can give back, as it is, the path that it drops.
func (r *run) pathFitsMarker() bool {
	path := r.target.path(r.targetAt)
	return !r.targetBare || OneLine(path) == path
}

func (r *run) dropsGutter() bool { return r.targetBare && r.target.lines[r.targetAt].sign == 0 }

type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

func (s span) contains(other span) bool { return s.start <= other.start && other.end <= s.end }
