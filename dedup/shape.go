package dedup

import "github.com/ibid/ibid/internal/text/jsonx"

// This file lets the stages before dedup read a text as dedup does.

// Span is a part of a text, by byte offsets.
type Span struct{ Start, End int }

// Guarded returns, in order, the parts of text that are addressed to the model:
// reminders, fences and markers.
func Guarded(text string) []Span {
	var spans []Span
	for _, s := range findGuarded(text) {
		spans = append(spans, Span{s.start, s.end})
	}
	return spans
}

// ReportsFailure reports whether a non-zero exit status stands near either end of text.
func ReportsFailure(text string) bool { return reportsFailure(text) }

// LongStrings returns the insides of the string values that are worth reading as
// lines, if text is one JSON object, array or string.
func LongStrings(text string) (spans []Span, isJSON bool) {
	document, isJSON := jsonx.Parse(text)
	if !isJSON {
		return nil, false
	}
	var visit func(n jsonx.Node)
	visit = func(n jsonx.Node) {
		if n.Kind == '"' && n.Len() >= minStringBytes {
			spans = append(spans, Span{n.Start + 1, n.End - 1})
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(document.Root)
	return spans, true
}

// Line is one line of a text, without its final "\n".
type Line struct {
	Span
	// Number is the line number that a tool printed in the first Gutter bytes, or zero.
	Number, Gutter int
	// MayBeHit says that the gutter has a form that grep prints.
	MayBeHit bool
}

// Lines splits text and guesses its gutters.
func Lines(text string) []Line { return linesOf(newView(&source{}, text)) }

// Lines splits text and finds the gutters that p allows.
func (p Prefixes) Lines(text string) []Line { return linesOf(newView(&source{prefixes: &p}, text)) }

func linesOf(v *view) []Line {
	lines := make([]Line, len(v.lines))
	for i, l := range v.lines {
		lines[i] = Line{
			Span: Span{int(l.start), int(l.end)}, Number: int(l.gutter.number), Gutter: int(l.gutter.width),
			MayBeHit: l.gutter.separator == sepColon || l.gutter.separator == sepDash,
		}
	}
	return lines
}
