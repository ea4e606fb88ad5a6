// Package lean shortens long output. It trades information for tokens, but a
// marker leads back to whatever it removes.
package lean

import (
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

// maxEscapes covers a string in a document that is itself a string.
const maxEscapes = 2

// Result is one block of text that a tool returned.
type Result struct {
	// Output is what the call says that the text can hold.
	Output toolcall.Output
	Text   string
	// Failed keeps the last lines whole. A non-zero exit status does so too.
	Failed bool
	// FirstLine, if above zero, says that the host will number the lines from it.
	// Each marker is then followed by as many empty lines as keep the numbers true.
	FirstLine int
}

// Options says how far to shorten. A cap of zero is none. Caps count markers,
// hold for each text within a JSON result, and yield to the evidence of a failure.
type Options struct {
	MaxLines, SnapshotLines, MaxTokens int
	// SparseNumbers keeps only every tenth line number.
	SparseNumbers bool
	// Introduce makes the first marker say how to expand.
	Introduce bool
	// Count returns the number of tokens in a text.
	Count func(string) int
	// NewID is called once for each marker in the output.
	NewID func() string
}

// Shorten returns the text to deliver in place of the result's, and its markers.
// Without markers the text is unchanged. Gaps come in the order of their Start. One that
// notes removed blank lines or numbers stands before the lines it covers, replaces none
// of them, and may overlap the gaps after it.
func Shorten(result Result, options Options) (text string, gaps []marker.Span) {
	s := shortener{
		Options: options, output: result.Output,
		failed: result.Failed || dedup.ReportsFailure(result.Text), hostLine: result.FirstLine,
	}
	printsLines := s.output.Runs || s.output.Reads || s.output.Any(toolcall.Hits|toolcall.Paths|toolcall.Snapshot)
	if !printsLines && s.hostLine == 0 {
		return result.Text, nil
	}
	if s.output.Any(toolcall.Snapshot) {
		s.MaxLines = s.SnapshotLines
	}
	edits := s.shorten(result.Text, 0)
	if len(edits) == 0 {
		return result.Text, nil
	}
	for i := range edits {
		if e := &edits[i]; e.words != "" {
			e.gap.ID = options.NewID()
			e.gap.Marker = e.marker(e.gap.ID, options.Introduce && len(gaps) == 0)
			gaps = append(gaps, e.gap)
		}
	}
	return render(result.Text, edits), gaps
}

type shortener struct {
	Options
	output   toolcall.Output
	failed   bool
	hostLine int
}

// shorten returns the edits to text, in order.
func (s *shortener) shorten(text string, escapes int) []edit {
	literals, isJSON := dedup.LongStrings(text)
	if !isJSON || s.hostLine > 0 {
		return s.shortenLines(text)
	}
	var edits []edit
	for _, literal := range literals {
		raw := text[literal.Start:literal.End]
		inner, exact := jsonx.Decode(raw)
		if !exact || !utf8.ValidString(inner) || escapes == maxEscapes {
			continue
		}
		// Each kind of offset rises, which keeps the mapping linear.
		edited, starts := jsonx.NewOffsets(raw), jsonx.NewOffsets(raw)
		for _, e := range s.shorten(inner, escapes+1) {
			e.start, e.end = literal.Start+edited.Raw(e.start), literal.Start+edited.Raw(e.end)
			if e.words != "" {
				start := starts.Raw(e.gap.Start)
				size := jsonx.NewOffsets(raw[start:]).Raw(e.gap.End - e.gap.Start)
				e.gap.Start, e.gap.End = literal.Start+start, literal.Start+start+size
			}
			e.gap.Escapes++
			edits = append(edits, e)
		}
	}
	return edits
}

// shortenLines prefers to thin a text before cutting it. Blank lines are nearly
// free, so that does not always pay for its marker.
func (s *shortener) shortenLines(text string) []edit {
	if len(text) < dedup.MinSourceBytes {
		return nil
	}
	page := s.newPage(text)
	tokens := -1
	for _, thin := range []bool{true, false} {
		edits := page.edits(thin && s.hostLine == 0)
		if len(edits) == 0 {
			return nil
		}
		if tokens < 0 {
			tokens = s.Count(text)
		}
		if s.Count(render(text, edits)) < tokens {
			return edits
		}
	}
	return nil
}

// edit replaces text[start:end] by a marker, if it has words for one, and then newlines.
type edit struct {
	start, end int
	words      string
	newlines   int
	gap        marker.Span
}

func (e *edit) marker(id string, introduces bool) string {
	introduction := marker.NoIntroduction
	if introduces {
		introduction = marker.GapIntroduction
	}
	return jsonx.Escape(marker.Format(id, e.words, introduction), e.gap.Escapes)
}

func render(text string, edits []edit) string {
	var out strings.Builder
	done := 0
	for i := range edits {
		e := &edits[i]
		out.WriteString(text[done:e.start])
		if e.gap.Marker != "" {
			out.WriteString(e.gap.Marker)
		} else if e.words != "" {
			out.WriteString(e.marker(marker.SampleID, false))
		}
		out.WriteString(strings.Repeat(jsonx.Escape("\n", e.gap.Escapes), e.newlines))
		done = e.end
	}
	out.WriteString(text[done:])
	return out.String()
}
