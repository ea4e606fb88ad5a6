package dedup

import (
	"math"
	"strings"

	"github.com/ibid/ibid/internal/text/marker"
)

// Likelihood says whether a tool prints a kind of prefix.
type Likelihood uint8

const (
	// Never makes whatever looks like that prefix a part of the line.
	Never Likelihood = iota
	// Perhaps takes it for a prefix only where the text bears that out.
	Perhaps
	// Always takes it for a prefix wherever it has the right form.
	Always
)

// Prefixes says what the tool that made a text puts before its lines. The text cannot
// tell: a column of hours, years or ids looks just like line numbers. A match sets
// aside only these prefixes, and the zero Prefixes is none.
type Prefixes struct {
	// Numbers are a file's line numbers, as from "cat -n". Perhaps accepts those that
	// count from FirstLine or, if that is zero, those that are padded as "cat -n" pads them.
	Numbers   Likelihood
	FirstLine int
	// Hits are the line numbers of a search. Perhaps accepts those behind a path.
	Hits Likelihood
	// SpacedHits says that the tool may print a space between a hit's number and its text.
	SpacedHits bool
	// Signs begin the lines of a diff. They count only below a hunk's header.
	Signs Likelihood
	// Tool names the tool. One that perhaps numbers lines does so in one form or not at
	// all, so two of its texts that differ in their form differ in their data.
	Tool string
}

// argumentPrefixes are those of what a model writes: a patch has signs.
var argumentPrefixes = Prefixes{Signs: Perhaps}

// settleGutters keeps, of all that looks like a gutter, what the tool printed.
func (v *view) settleGutters(p *Prefixes) {
	if p == nil {
		v.guessGutters()
		return
	}
	counted := sepNone
	if p.Numbers == Perhaps && p.FirstLine > 0 {
		counted = v.separatorCountingFrom(p.FirstLine)
	}
	for i := range v.lines {
		l := &v.lines[i]
		switch {
		case l.gutter.width == 0 || l.gutter.separator == sepNone:
		case p.prints(l.gutter, v.isPadded(i)):
		case l.gutter.separator == counted && l.gutter.pathWidth == 0:
			l.inDoubt = !v.hasToolsForm(i)
		default:
			l.gutter = gutter{}
		}
	}
	v.dropLoneNumbers()
	// The tools that print "12|" put no space after it.
	if p.SpacedHits || counted >= sepColon && counted != sepBar {
		v.widenSpacedGutters(func(shallowest int) bool { return shallowest == 1 })
	}
}

// prints reports whether the tool prints this gutter, whatever its number.
func (p *Prefixes) prints(g gutter, padded bool) bool {
	switch g.separator {
	case sepColon, sepDash:
		return p.Hits == Always || p.Hits == Perhaps && g.pathWidth > 0
	case sepArrow:
		return p.Numbers != Never
	case sepTab:
		return p.Numbers == Always || p.Numbers == Perhaps && p.FirstLine == 0 && padded
	case sepSpaces:
		return p.Numbers == Always && padded
	}
	return false
}

// guessGutters serves a caller that does not know the tool. In "12: x" it takes the
// space for the tool's if the shallowest line has an odd indent.
func (v *view) guessGutters() {
	for i := range v.lines {
		v.lines[i].inDoubt = v.lines[i].gutter.width != 0 && !v.hasToolsForm(i)
	}
	v.widenSpacedGutters(func(shallowest int) bool { return shallowest%2 == 1 })
}

func (v *view) isPadded(i int) bool { return v.text[v.lines[i].start] == ' ' }

// hasToolsForm reports whether line i's gutter has a form that data hardly takes.
func (v *view) hasToolsForm(i int) bool {
	g := v.lines[i].gutter
	return g.pathWidth > 0 || g.separator == sepArrow || g.separator >= sepBox || g.separator == sepTab && v.isPadded(i)
}

// separatorCountingFrom returns the separator of a numbering that begins at line
// first and leaves no line out, or sepNone if the text has no such numbering.
func (v *view) separatorCountingFrom(first int) separator {
	found, next := sepNone, uint32(first)
	numbered, tabular := 0, 0
	afterMarker, ended := false, false
	for i, l := range v.lines {
		g := l.gutter
		if g.width == 0 || g.pathWidth > 0 {
			// A marker stands for numbered lines. Any other line may only come before or after them all.
			isMarker := marker.LeadingID(v.body(i, false)) != ""
			afterMarker = afterMarker || isMarker
			ended = ended || numbered > 0 && !isMarker
			continue
		}
		inOrder := g.number == next || afterMarker && g.number > next
		if ended || !inOrder || found != sepNone && g.separator != found && g.separator != sepNone {
			return sepNone
		}
		next = g.number + 1
		numbered++
		if found == sepNone && g.separator != sepNone && v.hasHeaderRow(i) {
			return sepNone
		}
		found = max(found, g.separator)
		if !v.hasToolsForm(i) && v.goesOnAsTable(i) {
			tabular++
		}
	}
	if found == sepDash || tabular == numbered {
		return sepNone
	}
	return found
}

// hasHeaderRow reports whether the line above line i names the columns of a table.
func (v *view) hasHeaderRow(i int) bool {
	if i == 0 || v.hasToolsForm(i) {
		return false
	}
	above := strings.TrimSpace(v.body(i-1, false))
	isToolsNote := above == "" || above[0] == '[' || above[0] == '<' || strings.HasSuffix(above, ":")
	return !isToolsNote
}

// goesOnAsTable reports whether the number of line i could be the first of several
// fields, or a part of a time.
func (v *view) goesOnAsTable(i int) bool {
	body := v.body(i, true)
	separator := strings.Trim(separatorText[v.lines[i].gutter.separator], " ")
	if separator == "" {
		separator = "  "
	}
	return body != "" && isDigit(body[0]) || strings.Contains(strings.TrimSpace(body), separator)
}

// dropLoneNumbers keeps a number with nothing after it only as an empty line of a
// numbered file, whose separator was trimmed away.
func (v *view) dropLoneNumbers() {
	for start := 0; start < len(v.lines); {
		end, hasSeparator := start, false
		for ; end == start || v.numberFollows(end); end++ {
			hasSeparator = hasSeparator || v.lines[end].gutter.separator != sepNone
		}
		for ; start < end; start++ {
			if !hasSeparator {
				v.lines[start].gutter = gutter{}
			}
		}
	}
}

// widenSpacedGutters settles, once for each separator, whether "12: x" is "x" or " x".
// Trying both readings would take a block moved by one space for a repeat.
func (v *view) widenSpacedGutters(spaceIsTools func(shallowest int) bool) {
	var shallowest [separatorCount]int
	for sep := range shallowest {
		shallowest[sep] = math.MaxInt - 1
	}
	for i, l := range v.lines {
		body := v.body(i, true)
		if l.gutter.separator >= sepColon && body != "" {
			indent := len(body) - len(strings.TrimLeft(body, " "))
			shallowest[l.gutter.separator] = min(shallowest[l.gutter.separator], indent)
		}
	}
	for i := range v.lines {
		l := &v.lines[i]
		indent := shallowest[l.gutter.separator]
		if l.gutter.separator < sepColon || indent == 0 {
			continue
		}
		l.inDoubt = true
		if spaceIsTools(indent) && v.body(i, true) != "" {
			l.gutter.width++
		}
	}
}

// formsAgree reports whether a gutter may be set aside in comparing line t of target
// with line s of source. See [Prefixes.Tool].
func formsAgree(target *view, t int, source *view, s int) bool {
	a, b := &target.lines[t], &source.lines[s]
	tool := target.source.tool()
	if tool == "" || tool != source.source.tool() || a.gutter.separator == b.gutter.separator {
		return true
	}
	isDoubtfulNumber := func(l *line) bool { return l.inDoubt && l.gutter.pathWidth == 0 && l.sign == 0 }
	return !isDoubtfulNumber(a) && !isDoubtfulNumber(b)
}
