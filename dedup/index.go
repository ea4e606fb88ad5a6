package dedup

import (
	"iter"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	// maxCandidates bounds the work for one line, however long the session is.
	maxCandidates = 24
	// minValueBytes is the shortest JSON value that can start a match.
	minValueBytes = jsonx.MinNodeBytes
)

// SourceID is the caller's name for a source.
type SourceID uint64

// Index holds the texts that one reader has. The zero Index is empty and ready.
// It is not safe for concurrent use.
type Index struct {
	sources                     map[SourceID]*source
	lines, values, fingerprints table
	liveBytes                   int
	removedBytes                int
}

type source struct {
	id      SourceID
	size    int
	removed bool
	// prefixes is nil if they must be guessed.
	prefixes *Prefixes
	// views are those that are read as lines, in order.
	views []*view
	// viewBytes is the size of those views together.
	viewBytes int
}

func (s *source) tool() string {
	if s.prefixes == nil {
		return ""
	}
	return s.prefixes.Tool
}

func (s *source) signs() Likelihood {
	if s.prefixes == nil {
		return Perhaps
	}
	return s.prefixes.Signs
}

func (s *source) addView(v *view) {
	s.views = append(s.views, v)
	s.viewBytes += len(v.text)
}

// Add makes text a source, exactly as the reader was delivered it. No match will
// cross or include a marker. It guesses which prefixes a tool
// printed, so prefer [Index.AddWith] if the tool is known.
func (x *Index) Add(id SourceID, text string) {
	x.addText(x.newSource(id, text, nil), text, origin{}, 0)
}

// AddWith is like [Index.Add], for a text whose lines have these prefixes.
func (x *Index) AddWith(id SourceID, text string, prefixes Prefixes) {
	x.addText(x.newSource(id, text, &prefixes), text, origin{}, 0)
}

// AddArguments makes the strings in a tool call's JSON arguments a source.
func (x *Index) AddArguments(id SourceID, arguments string) {
	src := x.newSource(id, arguments, &argumentPrefixes)
	if document, ok := jsonx.Parse(arguments); ok {
		x.addValue(&view{source: src, text: arguments}, document.Root, 0, false)
	} else {
		x.addText(src, arguments, origin{}, 0)
	}
}

// Opening returns the first words of a source, fit for a marker, or "" if they say nothing.
func (x *Index) Opening(id SourceID) string {
	src := x.sources[id]
	if src == nil || len(src.views) == 0 || len(src.views[0].lines) == 0 {
		return ""
	}
	first := strings.TrimSpace(src.views[0].body(0, true))
	if !telling(first) || len(findGuarded(first)) > 0 {
		return ""
	}
	return OneLine(opening(first, maxQuote/2))
}

// Remove ends a source. It ignores an unknown id.
func (x *Index) Remove(id SourceID) {
	src := x.sources[id]
	if src == nil {
		return
	}
	delete(x.sources, id)
	src.removed = true
	x.liveBytes -= src.size
	x.removedBytes += src.size
	if x.removedBytes > x.liveBytes/2 {
		x.lines.compact()
		x.values.compact()
		x.fingerprints.compact()
		x.removedBytes = 0
	}
}

func (x *Index) newSource(id SourceID, text string, prefixes *Prefixes) *source {
	x.Remove(id)
	if x.sources == nil {
		x.sources = map[SourceID]*source{}
	}
	x.sources[id] = &source{id: id, size: len(text), prefixes: prefixes}
	x.liveBytes += len(text)
	return x.sources[id]
}

func (x *Index) addText(src *source, text string, from origin, depth int) {
	v := newView(src, text)
	v.origin = from
	v.shown = len(v.lines)
	src.addView(v)
	document, isJSON := jsonx.Parse(text)
	v.holdsJSON = isJSON
	if isJSON {
		x.addValue(v, document.Root, depth, true)
	}
	for i := range v.lines {
		x.postLine(v, i)
		if isJSON {
			continue
		}
		values := v.embeddedJSON(i)
		for _, value := range values {
			x.addValue(v, value, depth, true)
		}
		v.holdsJSON = v.holdsJSON || len(values) > 0
		if !isRecord(values) {
			x.postFingerprints(v, i)
		}
	}
}

func (x *Index) addValue(v *view, n jsonx.Node, depth int, withStructure bool) {
	if withStructure {
		x.postValue(v, n)
	}
	for _, child := range n.Children {
		x.addValue(v, child, depth, withStructure)
	}
	if text, ok := v.stringAt(n, depth); ok {
		x.addText(v.source, text, v.originOf(n), depth+1)
	}
}

// stringAt decodes n if it is a string that can be read as lines.
func (v *view) stringAt(n jsonx.Node, depth int) (string, bool) {
	if n.Kind != '"' || n.Len() < minStringBytes || depth == maxEscapeDepth {
		return "", false
	}
	return jsonx.Decode(v.text[n.Start+1 : n.End-1])
}

func (x *Index) postLine(v *view, i int) {
	// In a row of equal lines the first starts the longest run, so those in the middle are left out.
	if i > 0 && !v.lines[i-1].folded && v.repeats(i) && v.repeats(i+1) {
		return
	}
	if anchor, ok := v.anchor(i); ok {
		x.lines.add(anchor, v, i)
	}
}

func (x *Index) postValue(v *view, n jsonx.Node) {
	if n.Len() >= minValueBytes {
		x.values.add(valueKey(v, n), v, n.Start)
	}
}

func valueKey(v *view, n jsonx.Node) uint32 {
	return uint32(xxhash.Sum64String(v.text[n.Start:n.End]))
}

// table maps a hash to the places that have it. Chained postings in one slice
// take a third of the memory of a slice for each hash.
type table struct {
	newest   map[uint32]uint32 // position in postings, plus one
	postings []posting
}

type posting struct {
	view     *view
	at       uint32 // a line's index, or else an offset
	key      uint32
	previous uint32
}

func (t *table) add(key uint32, v *view, at int) {
	if t.newest == nil {
		t.newest = map[uint32]uint32{}
	}
	t.postings = append(t.postings, posting{view: v, at: uint32(at), key: key, previous: t.newest[key]})
	t.newest[key] = uint32(len(t.postings))
}

// candidates yields the places with this hash, newest first.
func (t *table) candidates(key uint32) iter.Seq2[*view, int] {
	return func(yield func(*view, int) bool) {
		for next, tried := t.newest[key], 0; next != 0 && tried < maxCandidates; {
			p := &t.postings[next-1]
			// Unlink removed places, so that no later search walks them again.
			for p.previous != 0 && t.postings[p.previous-1].view.source.removed {
				p.previous = t.postings[p.previous-1].previous
			}
			next = p.previous
			if p.view.source.removed {
				continue
			}
			tried++
			if !yield(p.view, int(p.at)) {
				return
			}
		}
	}
}

func (t *table) compact() {
	old := t.postings
	*t = table{}
	for _, p := range old {
		if !p.view.source.removed {
			t.add(p.key, p.view, int(p.at))
		}
	}
}
