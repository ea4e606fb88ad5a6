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
	// minGain is the least number of tokens that a marker must save, and it must
	// also save half of what it costs. Below that the saving is not worth a hole.
	minGain = 25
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
		f.foldText(text, 0)
	}
	if len(f.found) > 0 {
		f.found[0].introduces = options.Introduce
	}
	return f.found
}

// Holds reports whether one source has all of text, as lines or as JSON values.
// What looks like a prefix in text need not be in the source.
func (x *Index) Holds(text string) bool {
	// Lines taken from a diff need a header again to be read as signed.
	asDiff := newView(&source{}, "@@\n"+text)
	return x.holdsLines(asDiff) || x.holdsLines(newView(&source{}, "\n"+text)) || x.contains(text)
}

// HoldsExactly is like [Index.Holds], for a text that has no prefixes.
func (x *Index) HoldsExactly(text string) bool {
	return x.holdsLines(newView(&source{prefixes: &Prefixes{}}, "\n"+text)) || x.contains(text)
}

// holdsLines reports whether one source has all the lines of v but its first.
func (x *Index) holdsLines(v *view) bool {
	return len(v.lines) > 1 && longestRun(v, 1, x).length == len(v.lines)-1
}

func (x *Index) contains(text string) bool {
	for _, src := range x.sources {
		if slices.ContainsFunc(src.views, func(v *view) bool { return strings.Contains(v.text, text) }) {
			return true
		}
	}
	return false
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
	// depth counts the JSON strings that the view lies within.
	depth int
}

// foldText appends the references in text, with offsets into that text.
func (f *folder) foldText(text string, depth int) {
	t := target{view: newView(f.self, text), guarded: findGuarded(text), depth: depth}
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
	f.self.addView(t.view)
	for t.shown < len(t.lines) {
		f.foldFromLine(t)
	}
}

// foldFromLine folds or keeps at least the first line not yet shown.
func (f *folder) foldFromLine(t target) {
	var r run
	if len(f.found) < maxReferences {
		r = longestRun(t.view, t.shown, f.earlier, &f.above)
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
			f.keepLine(t)
		}
		return
	}
	for t.shown < r.targetAt {
		f.keepLine(t)
	}
	f.found = append(f.found, reference)
	for ; t.shown < r.targetAt+r.length; t.shown++ {
		t.lines[t.shown].folded = true
		t.markHeadless()
	}
}

// markHeadless notes the lines of a hunk whose header was just folded.
func (t target) markHeadless() {
	if !startsHunk(t.body(t.shown, false), t.text) && t.body(t.shown, false) != "*** Begin Patch" {
		return
	}
	for i := t.shown + 1; i < len(t.lines) && !t.lines[i].headless && !strings.HasPrefix(t.body(i, false), "@@"); i++ {
		t.lines[i].headless = true
	}
}

func (f *folder) keepLine(t target) {
	before := len(f.found)
	for _, value := range t.embeddedJSON(t.shown) {
		f.foldInside(t, value)
	}
	t.lines[t.shown].folded = len(f.found) > before
	if !t.lines[t.shown].folded {
		f.above.postLine(t.view, t.shown)
	}
	t.shown++
}

func (f *folder) referToRun(t target, r *run) (Reference, bool) {
	if !r.pathFitsMarker() || !f.worthWording(r.span(), r.source.source.viewBytes) {
		return Reference{}, false
	}
	hostNumber := 0
	if t.depth == 0 {
		hostNumber = f.FirstLine
	}
	reference := f.newReference(t, r.source)
	start, ok := settleRun(r)
	if !ok {
		return reference, false
	}
	reference.HasGutter = hostNumber == 0 && r.numbered() || r.dropsGutter()
	if reference.HasGutter {
		reference.FirstLine = int(t.lines[r.targetAt].gutter.number)
	} else if hostNumber > 0 {
		reference.FirstLine = hostNumber + r.targetAt
	}
	lines := t.lines[r.targetAt : r.targetAt+r.length]
	reference.Signed = slices.ContainsFunc(lines, func(l line) bool { return l.sign != 0 })
	reference.PrefixInDoubt = hostNumber == 0 && r.prefixInDoubt()
	reference.description = describe(extentOfRun(r, reference.FirstLine), f.nameOf(r.source), start)
	s := r.span()
	reference.Start, reference.End = s.start, s.end
	if hostNumber > 0 {
		return reference, f.pays(t, reference, r.numberingBonus())
	}
	return reference, f.pays(t, reference, 0)
}

// numberingBonus is the tokens that a fold gains or loses because the host numbers the lines.
func (r *run) numberingBonus() int {
	// The head and the tail need no padding, so their numbers are saved too.
	if r.targetAt == 0 || r.targetAt+r.length == len(r.target.lines) {
		return paddingTokens * (r.length - 1)
	}
	return -(r.length - 1)
}

func (f *folder) newReference(t target, source *view) Reference {
	return Reference{Block: f.block, Escapes: t.depth, Source: source.source.id, Above: source.source == f.self}
}

func (f *folder) nameOf(source *view) string {
	if source.source == f.self {
		return "above"
	}
	return "in " + f.Name(source.source.id)
}

// pays estimates whether a reference saves enough, given bonus tokens on top.
// Only counting the finished result tells for sure, which is left to the caller.
func (f *folder) pays(t target, reference Reference, bonus int) bool {
	text := t.text[reference.Start:reference.End]
	// No marker costs anything near a sample this long.
	const sample = 4 << 10
	text = jsonx.Escape(text[:min(len(text), sample)], t.depth)
	cost := f.Count(reference.Marker(marker.SampleID))
	return f.Count(text)+bonus-cost >= max(minGain, cost/2)
}
