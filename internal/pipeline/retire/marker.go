package retire

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/text/constants"
	"github.com/ibid/ibid/internal/text/hostlines"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	// maxQuote bounds the first words, in bytes.
	maxQuote = 60
	// failureTail is how many last lines of a failure stay, and maxTailLine how long each may be.
	failureTail = 3
	maxTailLine = 300
)

// Result is an old result.
type Result struct {
	// Label names its call, as in "Read app.go".
	Label string
	// Text is what the model had of it, with no fold in it, and Tokens its size.
	Text   string
	Tokens int
	Failed bool
	// HasGaps means that lean had left parts out, and Text has their markers.
	HasGaps  bool
	Prefixes dedup.Prefixes
}

// Retired is what stands for a result.
type Retired struct {
	// Text has Marker, and what the host addressed to the model or said of a failure.
	Text, Marker string
	// FirstLine is set if the result's lines have numbers of their own, which count from it.
	FirstLine int
	// LinesAreEscaped means that the result is JSON on one line, and its lines are those within its strings.
	LinesAreEscaped bool
}

// Blocks returns the text for a result that has so many text blocks. Providers refuse an empty one.
func (r Retired) Blocks(count int) []string {
	return append([]string{r.Text}, slices.Repeat([]string{constants.FurtherBlock}, count-1)...)
}

// Retire words a result's marker, by which a model can tell whether to fetch it.
func Retire(r Result, id string, introduction marker.Introduction) Retired {
	var retired Retired
	text := r.Text
	_, isJSON := dedup.LongStrings(text)
	if isJSON && !strings.Contains(strings.TrimSpace(text), "\n") {
		retired.LinesAreEscaped = true
		text = jsonx.Unescape(text, 1)
	}
	text = strings.TrimSuffix(text, "\n")
	lines := r.Prefixes.Lines(text)
	size := fmt.Sprintf("%d lines", len(lines))
	if len(lines) == 1 {
		size = "1 line"
	}
	if numbered := countNumbered(lines); numbered > len(lines)/2 {
		retired.FirstLine = lines[0].Number
		size = fmt.Sprintf("lines %d-%d", retired.FirstLine, retired.FirstLine+numbered-1)
	}
	failed := r.Failed || dedup.ReportsFailure(r.Text)
	kept := keptLines(text, lines, failed)

	words := fmt.Sprintf("%s, %s, %d tokens", r.Label, size, r.Tokens)
	if r.HasGaps {
		words += ", as shortened"
	}
	if failed {
		words += ", failed"
	}
	if quote := firstWords(text, lines, kept); quote != "" {
		words += `, from "` + quote + `"`
	}
	retired.Marker = marker.FormatRetired(id, words, introduction)
	retired.Text = around(retired.Marker, text, lines, kept)
	if isJSON {
		retired.Text = `"` + jsonx.Encode(retired.Text) + `"`
	}
	return retired
}

// countNumbered returns how many of the first lines count up one by one. It is zero if the numbers
// go on after a jump, for then no one range names them.
func countNumbered(lines []dedup.Line) (count int) {
	for count < len(lines) && lines[0].Number > 0 && lines[count].Number == lines[0].Number+count {
		count++
	}
	if slices.ContainsFunc(lines[count:], func(line dedup.Line) bool { return line.Number > 0 }) {
		return 0
	}
	return count
}

// keptLines marks the lines of reminders and fences, and a failure's status and last lines.
func keptLines(text string, lines []dedup.Line, failed bool) []bool {
	kept := make([]bool, len(lines))
	isMarker := func(s dedup.Span) bool { return text[s.Start:s.End] == marker.Opening }
	guarded := slices.DeleteFunc(dedup.Guarded(text), isMarker)
	for i, line := range lines {
		for len(guarded) > 0 && guarded[0].End <= line.Start {
			guarded = guarded[1:]
		}
		kept[i] = len(guarded) > 0 && guarded[0].Start <= line.End
	}
	if !failed {
		return kept
	}
	left := failureTail
	for i, line := range slices.Backward(lines) {
		body := text[line.Start:line.End]
		isLast := left > 0 && strings.TrimSpace(body) != "" && !hostlines.IsTrailer(body)
		if isLast {
			left--
		}
		const statusLines = 8
		isStatus := (i < statusLines || i >= len(lines)-statusLines) && dedup.ReportsFailure(body)
		kept[i] = kept[i] || (isLast || isStatus) && len(body) <= maxTailLine
	}
	return kept
}

// firstWords quotes whole words from the first lines that say something.
func firstWords(text string, lines []dedup.Line, kept []bool) string {
	heading := hostlines.HeadingLength(text)
	var quote string
	for i, line := range lines {
		body := text[line.Start+line.Gutter : line.End]
		isWordless := !strings.ContainsFunc(body, unicode.IsLetter)
		if kept[i] || line.Start < heading || isWordless && quote == "" || strings.Contains(body, marker.Tag) {
			continue
		}
		for word := range strings.FieldsSeq(body) {
			// A part of a word could be most of a secret, which redaction would no longer know.
			if len(quote)+len(word) > maxQuote {
				return dedup.OneLine(quote)
			}
			quote += " " + strings.ToValidUTF8(word, "")
		}
		if len(quote) > maxQuote/2 {
			break
		}
	}
	return dedup.OneLine(quote)
}

// around puts the marker among the kept lines, where the first of the others was.
func around(markerText, text string, lines []dedup.Line, kept []bool) string {
	var out []string
	at := slices.Index(kept, false)
	for i, line := range lines {
		switch {
		case kept[i]:
			out = append(out, text[line.Start:line.End])
		case i == at:
			out = append(out, markerText)
		}
	}
	return strings.Join(out, "\n")
}
