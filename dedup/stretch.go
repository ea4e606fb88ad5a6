package dedup

import (
	"sort"
	"strings"
)

const (
	// minStretchBytes saves shaping a repeat that could never pay.
	minStretchBytes = 128
	// minPartBytes is the least part of a line that is worth cutting that line for.
	minPartBytes = 64
)

// stretch is a part of a target that a source has too, byte for byte. Unlike a run, it may
// begin and end inside a line.
type stretch struct {
	span
	source *view
	// shift turns an offset in the target into one in the source.
	shift int
	// leavesLabel means that it was shortened to keep a search hit's id visible.
	leavesLabel bool
}

func (s stretch) inSource() span { return span{s.start + s.shift, s.end + s.shift} }

// findStretches returns the target's stretches in order, each as long as it can be. It also
// indexes the rest of the target, for the repeats within it.
func (f *folder) findStretches(t target) []stretch {
	var found []stretch
	done := 0
	isRecordAt := t.recordFinder()
	for i, l := range t.lines {
		if int(l.end) <= done || l.kept {
			continue
		}
		for at, hash := range t.fingerprints(i) {
			if at <= done {
				continue
			}
			s := longestStretch(t.view, at, hash, done, f.earlier, &f.above)
			if s.len() < minStretchBytes {
				f.above.fingerprints.add(hash, t.view, at)
				continue
			}
			found = append(found, f.splitAtBarriers(t, s, isRecordAt)...)
			done = s.end
		}
	}
	return found
}

// longestStretch extends each candidate in both directions from this offset of target, but not
// back past floor. Of equal ones it takes the newest, and an earlier result before the result itself.
func longestStretch(target *view, at int, hash uint32, floor int, indexes ...*Index) stretch {
	var best stretch
	for _, index := range indexes {
		for source, sourceAt := range index.fingerprints.candidates(hash) {
			if source.unfinished && source != target {
				// The target is a string inside that view, whose fingerprints lie ahead of it too.
				continue
			}
			before, after := target.text[floor:at], target.text[at:]
			if source == target {
				// The copy must end before the repeat begins.
				before = before[max(len(before)-(at-sourceAt), 0):]
			}
			back := commonSuffix(before, source.text[:sourceAt])
			if source == target {
				after = after[:min(len(after), at-sourceAt-back)]
			}
			s := span{at - back, at + commonPrefix(after, source.text[sourceAt:])}
			if s.len() > best.len() {
				best = stretch{span: s, source: source, shift: sourceAt - at}
			}
		}
	}
	return best
}

func commonPrefix(a, b string) int {
	// Comparing blocks first is many times faster on a long repeat.
	const block = 64
	size, n := min(len(a), len(b)), 0
	for n+block <= size && a[n:n+block] == b[n:n+block] {
		n += block
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// splitAtBarriers returns the parts of s that one marker each may stand for. None takes a line
// that must stay, a prefix, or the end of a numbered line.
func (f *folder) splitAtBarriers(t target, s stretch, isRecordAt func(line int) bool) []stretch {
	var parts []stretch
	joins := false
	for i := t.lineAt(s.start); i < len(t.lines) && int(t.lines[i].start) < s.end; i++ {
		l := t.lines[i]
		body := span{int(l.end) - len(t.body(i, true)), int(l.end)}
		part := s
		part.span = span{max(s.start, body.start), min(s.end, body.end)}
		// Part of a record goes only from inside its strings, so that it stays JSON.
		cutsRecord := part.span != body && isRecordAt(i)
		if l.kept || l.isChanged() || cutsRecord || part.len() < 0 {
			joins = false
			continue
		}
		standsAlone := t.hasPrefix(i) || f.FirstLine > 0
		if joins && !standsAlone {
			parts[len(parts)-1].end = part.end
		} else {
			parts = append(parts, part)
		}
		joins = !standsAlone
	}
	return parts
}

// lineAt returns the index of the line that has this offset, counting its ending.
func (v *view) lineAt(offset int) int {
	return sort.Search(len(v.lines), func(i int) bool { return int(v.lines[i].end) >= offset })
}

// stretches hands out a target's stretches as the folder walks it.
type stretches struct {
	found []stretch
	// shaped means that the first has been trimmed to its edges.
	shaped bool
}

// next returns the first stretch from this offset on that is not whole lines, which a run serves better.
func (q *stretches) next(t target, from int, keepLabels bool) (stretch, bool) {
	for len(q.found) > 0 {
		s := &q.found[0]
		if q.shaped && s.start >= from {
			return *s, true
		}
		s.start = max(s.start, from)
		if s.len() >= minStretchBytes {
			s.shape(t.view, keepLabels)
		}
		q.shaped = s.len() >= minStretchBytes && !t.isWholeLines(s.span)
		if !q.shaped {
			q.drop()
		}
	}
	return stretch{}, false
}

func (q *stretches) drop() {
	q.found = q.found[1:]
	q.shaped = false
}

// shape trims s to where a reader would have a marker begin and end.
func (s *stretch) shape(v *view, keepLabels bool) {
	if keepLabels {
		prose := withoutLabels(v.text, s.span)
		s.leavesLabel = s.leavesLabel || prose != s.span
		s.span = prose
	}
	text := v.text[s.start:s.end]
	first, last := strings.IndexByte(text, '\n'), strings.LastIndexByte(text, '\n')
	if last >= 0 && len(text)-last < minPartBytes && !v.endsLine(s.end) {
		s.end = s.start + last
	}
	if first >= 0 && first < minPartBytes && !v.startsLine(s.start) {
		s.start = min(s.start+first+1, s.end)
	}
	for s.start < s.end && !v.startsLine(s.start) && !isStartEdge(v.text, s.start) {
		s.start++
	}
	for s.start < s.end && !isEndEdge(v.text, s.end) {
		s.end--
	}
}

// startsLine reports whether a line that is not empty begins at this offset, its prefix aside.
func (v *view) startsLine(offset int) bool {
	i := v.lineAt(offset)
	return i < len(v.lines) && offset < int(v.lines[i].end) && offset == int(v.lines[i].end)-len(v.body(i, true))
}

// endsLine reports whether only white space follows this offset in its line.
func (v *view) endsLine(offset int) bool {
	i := v.lineAt(offset)
	if i == len(v.lines) {
		return true
	}
	rest := v.text[offset:v.lines[i].end]
	return len(rest) < minPartBytes && strings.TrimSpace(rest) == ""
}

func (v *view) isWholeLines(s span) bool { return v.startsLine(s.start) && v.endsLine(s.end) }
