package dedup

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// foldInside folds what lies within n and leaves n's own brackets or quotes.
func (f *folder) foldInside(t target, n jsonx.Node) {
	before := len(f.found)
	if n.Kind == '"' {
		f.foldString(t, n)
	}
	for i := 0; i < len(n.Children); {
		values := n.Children[i : i+1]
		if n.Kind == '[' {
			values = n.Children[i:]
		}
		folded := f.foldValues(t, values, true)
		switch {
		case folded > 0:
		case n.Kind == '[' && t.isSearchHit(values[0]):
			f.foldHit(t, values[0])
		default:
			f.foldInside(t, values[0])
		}
		i += max(folded, 1)
	}
	if len(f.found) == before {
		f.above.postValue(t.view, n)
	}
}

// foldHit folds within a search hit. Its labels are members of their own, so all of its passage may go.
func (f *folder) foldHit(t target, hit jsonx.Node) {
	keepLabels := f.KeepLabels
	f.KeepLabels = false
	f.foldInside(t, hit)
	f.KeepLabels = keepLabels
}

func (f *folder) foldString(t target, n jsonx.Node) {
	text, ok := t.stringAt(n, t.depth)
	if !ok || t.guarded.crosses(span{n.Start, n.End}) {
		return
	}
	before := len(f.found)
	f.foldText(text, t.originOf(n), t.depth+1)
	offsets := jsonx.NewOffsets(t.text[n.Start+1 : n.End-1])
	for i := before; i < len(f.found); i++ {
		r := &f.found[i]
		r.Start, r.End = n.Start+1+offsets.Raw(r.Start), n.Start+1+offsets.Raw(r.End)
		t.holes = append(t.holes, span{r.Start, r.End})
	}
}

// foldValues tries to replace the first of values, and as many after it as a
// source also has next, with one marker. It returns how many it replaced.
func (f *folder) foldValues(t target, values []jsonx.Node, quoted bool) int {
	first := values[0]
	if f.Failed || first.Len() < minValueBytes || len(f.found) == maxReferences {
		return 0
	}
	// A string inside a string would begin with an escape, and not read as a marker.
	if quoted && t.depth > 0 {
		return 0
	}
	var best valueRun
	for _, index := range []*Index{f.earlier, &f.above} {
		for source, at := range index.values.candidates(valueKey(t.view, first)) {
			r := valueRun{source: source, at: at}
			r.extend(t, values, shownUpTo(t, source, at, first))
			if r.length > best.length {
				best = r
			}
		}
	}
	// A lone string is read as lines, which also finds it in other company.
	if best.length == 0 || best.length == 1 && first.Kind == '"' {
		return 0
	}
	reference := f.newReference(t, best.source)
	reference.Start, reference.End = first.Start, values[best.length-1].End
	reference.isValue = quoted
	if !f.worthWording(span{reference.Start, reference.End}, len(best.source.text)) {
		return 0
	}
	text := t.text[reference.Start:reference.End]
	t.reached = max(first.Start, 1)
	defer func() { t.reached = 0 }()
	if !f.describeValues(&reference, best, first, text) || !f.pays(t, reference, 0) {
		return 0
	}
	f.accept(reference, best.source, span{best.at, best.at + len(text)})
	t.holes = append(t.holes, span{reference.Start, reference.End})
	return best.length
}

// describeValues words the marker for text, and reports whether its words lead to one place.
func (f *folder) describeValues(reference *Reference, r valueRun, first jsonx.Node, text string) bool {
	quote, which, ok := r.start(text)
	if !ok {
		return false
	}
	name, ok := f.nameOf(r.source, func(other *source) bool { return !leadsOnlyTo(text, quote, other.views...) })
	start := which + OneLine(quote) + "…"
	if r.length > glanceLines {
		start += " to …" + OneLine(closing(text))
	}
	reference.description = describe(r.extent(first), name, start)
	return ok
}

// shownUpTo is the offset in source at which a match from at must end. Within the
// result itself that is the next hole, or the place that is being folded.
func shownUpTo(t target, source *view, at int, first jsonx.Node) int {
	end := len(source.text)
	if source == t.view {
		end = first.Start
	}
	if holes := source.holes.touching(span{at, end}); len(holes) > 0 {
		return holes[0].start
	}
	return end
}

// valueRun is one JSON value, or several array items in a row, that a source has too.
type valueRun struct {
	source *view
	at     int
	length int
}

func (r *valueRun) extend(t target, values []jsonx.Node, limit int) {
	shift, from := r.at-values[0].Start, values[0].Start
	for _, n := range values {
		end := n.End + shift
		if end > limit || !t.canReplace(n) || t.text[from:n.End] != r.source.text[from+shift:end] {
			return
		}
		// A number may go on in the source.
		if n.Kind == '0' && (end == len(r.source.text) || !strings.ContainsRune(",]} \t\r\n", rune(r.source.text[end]))) {
			return
		}
		from = n.End
		r.length++
	}
}

func (r *valueRun) extent(first jsonx.Node) string {
	switch {
	case r.length > 1:
		return count(r.length, "item")
	case first.Kind == '[':
		return "array"
	case first.Kind == '{':
		return "object"
	}
	return "value"
}

// start says where in its source the run starts, in a way that fits no other place there.
func (r *valueRun) start(text string) (quote, which string, ok bool) {
	// Records of one kind open alike for longer than lines do.
	quote, ok = uniqueOpening(text, 2*maxQuote, r.source)
	if ok {
		return quote, "", true
	}
	quote = opening(text, maxQuote)
	rank := 1 + r.source.placesBefore(r.at, quote)
	return quote, "the " + humanize.Ordinal(rank) + " ", rank <= maxRank
}
