package dedup

import (
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"
)

const (
	// An anchor hashes lines until they hold anchorBytes, so that "}" and other
	// common lines do not propose thousands of candidates.
	anchorBytes = 48
	anchorLines = 4
)

// view is a text as its reader understands it: a whole result, or a JSON string
// inside one with its escapes undone.
type view struct {
	source *source
	text   string
	origin
	lines []line
	// shown counts the lines that precede the point being folded. In a delivered
	// text that is all of them.
	shown int
	// holes are the parts of a result that have been replaced so far.
	holes guarded
	// unfinished means that the view's lines are still being folded.
	unfinished bool
	// reached, in the view that is being folded, is the offset at which a marker is being worded.
	// Only what comes before is "above" it. It is zero in any other view.
	reached int
	// holdsJSON means that strings in it are read through views of their own.
	holdsJSON bool
}

type line struct {
	start, end uint32
	key        uint32 // hash of the core
	gutter     gutter
	sign       byte  // '+', '-' or ' ' inside a diff hunk
	weight     uint8 // length of the core, capped
	kept       bool  // must stay in the result
	folded     bool  // was replaced, so cannot be referred to
	headless   bool  // lost its hunk's header, so no longer reads as a diff
	inDoubt    bool  // its gutter or sign may be the file's own
}

func (l line) hasPrefix() bool { return l.sign != 0 || l.gutter.width != 0 }

func (l line) isChanged() bool { return l.sign == '+' || l.sign == '-' }

// newView reads text with the prefixes of src.
func newView(src *source, text string) *view {
	signs := src.signs()
	v := &view{source: src, text: text, lines: make([]line, 0, strings.Count(text, "\n")+1)}
	inHunk := false
	for start := 0; start < len(text); {
		raw, _, _ := strings.Cut(text[start:], "\n")
		essence := core(raw)
		l := line{
			start:  uint32(start),
			end:    uint32(start + len(raw)),
			key:    uint32(xxhash.Sum64String(essence)),
			weight: uint8(min(len(essence), math.MaxUint8)),
		}
		if inHunk && raw != "" && strings.IndexByte("+- ", raw[0]) >= 0 {
			l.sign = raw[0]
			l.inDoubt = signs != Always
		} else {
			inHunk = signs != Never && startsHunk(raw, text) || inHunk && (raw == "" || raw[0] == '\\')
			l.gutter = parseGutter(raw)
		}
		v.lines = append(v.lines, l)
		start += len(raw) + 1
	}
	v.dropFalseGutters()
	v.settleGutters(src.prefixes)
	return v
}

func startsHunk(line, text string) bool {
	if strings.HasPrefix(line, "*** Add File: ") || strings.HasPrefix(line, "*** Update File: ") {
		return strings.Contains(text[:min(len(text), 256)], "*** Begin Patch")
	}
	return strings.HasPrefix(line, "@@")
}

// dropFalseGutters keeps a date, a time or a count from being read as a line
// number: only an arrow or a search hit needs no consecutive neighbour.
func (v *view) dropFalseGutters() {
	for i := range v.lines {
		g := v.lines[i].gutter
		if g.width == 0 || g.separator == sepArrow || v.numberFollows(i) || v.numberFollows(i+1) {
			continue
		}
		if !strings.ContainsAny(v.path(i), "./") {
			v.lines[i].gutter = gutter{}
		}
	}
}

// body returns line i, less its gutter or sign if bare.
func (v *view) body(i int, bare bool) string {
	l := &v.lines[i]
	switch {
	case !bare:
		return v.text[l.start:l.end]
	case l.sign != 0:
		return v.text[l.start+1 : l.end]
	}
	return v.text[l.start+uint32(l.gutter.width) : l.end]
}

func (v *view) hasPrefix(i int) bool { return v.lines[i].hasPrefix() }

func (v *view) path(i int) string {
	l := &v.lines[i]
	return v.text[l.start : l.start+uint32(l.gutter.pathWidth)]
}

// numberFollows reports whether line i is numbered as the next line of the same
// file as the line before it.
func (v *view) numberFollows(i int) bool {
	if i == 0 || i >= len(v.lines) {
		return false
	}
	before, after := v.lines[i-1].gutter, v.lines[i].gutter
	return before.width != 0 && after.width != 0 && after.number == before.number+1 && v.path(i-1) == v.path(i)
}

// repeats reports whether line i says the same as the line before it.
func (v *view) repeats(i int) bool {
	return i < len(v.lines) && v.lines[i].key == v.lines[i-1].key && v.body(i, true) == v.body(i-1, true)
}

// anchor hashes the window of lines that starts at i. A blank line starts none.
func (v *view) anchor(i int) (hash uint32, ok bool) {
	if v.lines[i].weight == 0 {
		return 0, false
	}
	weight := 0
	for _, l := range v.lines[i:min(len(v.lines), i+anchorLines)] {
		hash = hash*16777619 ^ l.key
		weight += int(l.weight)
		if weight >= anchorBytes {
			break
		}
	}
	return hash, true
}
