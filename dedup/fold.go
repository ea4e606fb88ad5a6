package dedup

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

// MinSourceBytes is the size below which a text is too short to be worth referring to.
const MinSourceBytes = 80

const (
	// minFoldBytes saves counting the tokens of a run that could never pay.
	minFoldBytes = 120
	// minGain is the least number of tokens that a marker must save. Below that the saving
	// is not worth a hole.
	minGain = 50
	// leastMarker is fewer tokens than any marker has.
	leastMarker = 15
	// No marker costs anything near a sample of sampleBytes.
	sampleBytes = 4 << 10
	// maxReferences bounds the markers in one result. The rest of it is sent whole.
	maxReferences = 500
	// paddingTokens is what a host's number, tab and newline cost on an empty line.
	paddingTokens = 2
	// Wording a marker takes a search of its whole source. A result may search
	// searchFactor times its own size, and searchAllowance bytes on top.
	searchFactor, searchAllowance = 32, 32 << 20
)

// Options says how to fold one result.
type Options struct {
	// Count returns the number of tokens in a text.
	Count func(text string) int
	// Name describes a source by what the reader can see, as in "Read app.go".
	Name func(SourceID) string
	// Identify, if set, is used in place of Name. It may ask whether the marker's quote
	// would mislead a reader who looked in another source, and may refuse the source if no
	// name sets it apart from all such.
	Identify func(id SourceID, misleads func(other SourceID) bool) (name string, ok bool)
	// Introduce makes the first marker say what markers are.
	Introduce bool
	// Failed keeps the exit status and the last lines. A result that prints a
	// non-zero exit status counts as failed in any case.
	Failed bool
	// FirstLine, if above zero, says that the host will number the lines from it.
	// A gap in the middle must then be padded with empty lines, at a cost.
	FirstLine int
	// Prefixes are those of the result's lines. If it is nil, they are guessed.
	Prefixes *Prefixes
	// Keep has texts, of one line each, that the reader came to see. Their lines stay.
	Keep []string
	// KeepLabels says that the result may list search hits, whose ids and paths stay.
	KeepLabels bool
}

// Fold returns, in order, the parts of a result that are worth replacing because
// a source or an earlier part of the result has them. A result is one or more
// blocks of text. Fold leaves the index as it was.
func (x *Index) Fold(blocks []string, options Options) []Reference {
	f := folder{Options: options, earlier: x, self: &source{prefixes: options.Prefixes}, searchLeft: searchAllowance}
	if options.FirstLine > 0 {
		// The host has not numbered the lines yet, so all that they hold is the file's.
		f.self.prefixes = &Prefixes{}
	}
	f.Failed = f.Failed || slices.ContainsFunc(blocks, reportsFailure)
	for i, text := range blocks {
		f.block = i
		f.searchLeft += searchFactor * int64(len(text))
		f.foldText(text, origin{block: i}, 0)
	}
	if len(f.found) > 0 {
		f.found[0].introduces = options.Introduce
	}
	return f.found
}

// folder walks one result from start to end.
type folder struct {
	Options
	earlier *Index
	// above indexes the part of the result that has been passed and kept.
	above Index
	self  *source
	block int
	found []Reference
	// searchLeft is how many more bytes of sources may be searched for short repeats.
	searchLeft int64
}

// worthWording reports whether a repeat may be long enough to pay, and charges
// for the search of its source. One that is a fair share of its source is free,
// so that many short repeats cannot crowd out a long one.
func (f *folder) worthWording(repeat span, sourceBytes int) bool {
	size := repeat.end - repeat.start
	if size < minFoldBytes {
		return false
	}
	if size >= sourceBytes/searchFactor {
		return true
	}
	if f.searchLeft < int64(sourceBytes) {
		return false
	}
	f.searchLeft -= int64(sourceBytes)
	return true
}

// target is a view that is being folded.
type target struct {
	*view
	guarded    guarded
	searchHits guarded
	stretches  *stretches
	// depth counts the JSON strings that the view lies within.
	depth int
}

// foldText appends the references in text, with offsets into that text.
func (f *folder) foldText(text string, from origin, depth int) {
	t := target{view: newView(f.self, text), guarded: findGuarded(text), depth: depth}
	t.origin = from
	t.searchHits = findSearchHits(text)
	document, isJSON := jsonx.Parse(text)
	if isJSON && (depth > 0 || f.FirstLine == 0) {
		root := document.Root
		// Inside a string a whole document can go, since the result stays JSON.
		if depth == 0 || root.Kind == '"' || f.foldValues(t, []jsonx.Node{root}, false) == 0 {
			f.foldInside(t, root)
		}
		return
	}
	t.keepLines(t.guarded, f.Failed)
	t.keepFewChanges()
	t.keepLinesWith(f.Keep)
	f.self.addView(t.view)
	t.stretches = &stretches{found: f.findStretches(t)}
	t.unfinished = true
	for t.shown < len(t.lines) {
		f.foldFromLine(t)
	}
	t.unfinished = false
}

// foldFromLine folds or keeps at least the first line not yet shown.
func (f *folder) foldFromLine(t target) {
	var r run
	if len(f.found) < maxReferences {
		r = longestRun(t.view, t.shown, f.earlier, &f.above)
	}
	if f.prefersStretch(t, &r) && f.foldStretches(t) {
		return
	}
	if r.length == 0 {
		f.keepLine(t)
		return
	}
	end, retried := r.targetAt+r.length, maxCandidates
	if f.searchLeft < int64(r.source.source.viewBytes) {
		retried = 0
	}
	reference, ok := f.referToRun(t, &r)
	if !ok {
		// A longer run may start inside this one. In a long run that did not pay,
		// trying every line would be quadratic.
		for stop := max(t.shown+1, end-retried); t.shown < stop; {
			if !f.foldStretches(t) {
				f.keepLine(t)
			}
		}
		return
	}
	for t.shown < r.targetAt {
		f.keepLine(t)
	}
	f.accept(reference, r.source, r.inSource())
	t.holes = append(t.holes, r.span())
	for ; t.shown < r.targetAt+r.length; t.shown++ {
		t.hideLine()
	}
}

// prefersStretch reports whether a stretch that begins on the run's first line serves better
// than the run. It ends the run before a later stretch that leaves a label.
func (f *folder) prefersStretch(t target, r *run) bool {
	s, ok := t.stretches.next(t, int(t.lines[t.shown].start), f.KeepLabels)
	if !ok {
		return false
	}
	first := t.lineAt(s.start)
	if first == t.shown {
		return r.length == 0 || s.leavesLabel || s.end > r.span().end
	}
	if s.leavesLabel {
		r.length = min(r.length, first-t.shown)
	}
	return false
}

// hideLine notes that the first line not yet shown is folded, at least in part. If it is a
// hunk's header, that hunk no longer reads as a diff.
func (t target) hideLine() {
	t.lines[t.shown].folded = true
	if !startsHunk(t.body(t.shown, false), t.text) && t.body(t.shown, false) != "*** Begin Patch" {
		return
	}
	for i := t.shown + 1; i < len(t.lines) && !t.lines[i].headless && !strings.HasPrefix(t.body(i, false), "@@"); i++ {
		t.lines[i].headless = true
	}
}

// foldEmbedded folds within those of the values that lie in this part of their line.
func (f *folder) foldEmbedded(t target, values []jsonx.Node, part span) {
	first, _ := slices.BinarySearchFunc(values, part.start, func(n jsonx.Node, start int) int { return n.Start - start })
	for _, value := range values[first:] {
		if value.End > part.end {
			return
		}
		t.holdsJSON = true
		f.foldInside(t, value)
	}
}

func (f *folder) keepLine(t target) {
	before := len(f.found)
	f.foldEmbedded(t, t.embeddedJSON(t.shown), span{0, len(t.text)})
	t.lines[t.shown].folded = len(f.found) > before
	if !t.lines[t.shown].folded {
		f.above.postLine(t.view, t.shown)
	}
	t.shown++
}

func (f *folder) newReference(t target, source *view) Reference {
	return Reference{Block: f.block, Escapes: t.depth, Source: source.source.id, Above: source.source == f.self}
}

// nameOf says where the source is. misleads reports whether the marker's quote fits other text in another.
func (f *folder) nameOf(v *view, misleads func(other *source) bool) (string, bool) {
	switch {
	case v.source == f.self:
		return "above", true
	case f.Identify == nil:
		return "in " + f.Name(v.source.id), true
	}
	name, ok := f.Identify(v.source.id, func(id SourceID) bool {
		other := f.earlier.sources[id]
		if other == nil {
			return false
		}
		// A source that there is no budget left to search may hold anything.
		f.searchLeft -= int64(other.viewBytes)
		return f.searchLeft < 0 || misleads(other)
	})
	return "in " + name, ok
}

// mayPay saves wording a marker for a text that is too short even for the cheapest.
func (f *folder) mayPay(t target, s span) bool {
	// No text has this many bytes in a token for long.
	const surelyLong = 16 * (minGain + leastMarker)
	return s.len() >= surelyLong || f.tokensOf(t, s) >= minGain+leastMarker
}

// pays estimates whether a reference saves enough, given bonus tokens on top.
// Only counting the finished result tells for sure, which is left to the caller.
func (f *folder) pays(t target, reference Reference, bonus int) bool {
	cost := f.Count(reference.Marker(marker.SampleID))
	return f.tokensOf(t, span{reference.Start, reference.End})+bonus-cost >= minGain
}

func (f *folder) tokensOf(t target, s span) int {
	return f.Count(jsonx.Escape(t.text[s.start:min(s.end, s.start+sampleBytes)], t.depth))
}
