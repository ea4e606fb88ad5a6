package pipeline

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/tokens"
)

// delivery predicts what a host makes of a result after ibid has answered.
type delivery struct {
	// text is the blocks, numbered and joined, before any cut.
	text   string
	cut    *stored.Cut
	tokens int
}

func deliver(content blocks, firstLine int, limit SizeCap, counter *tokens.Counter) delivery {
	d := delivery{text: numberLines(content.joined(), firstLine)}
	d.cut = predictCut(d.text, limit)
	switch {
	case d.cut != nil:
		d.tokens = counter.Count(d.text[:d.cut.Head]) + counter.Count(d.text[len(d.text)-int(d.cut.Tail):])
	case firstLine > 0:
		d.tokens = counter.Count(d.text)
	default:
		for _, text := range content {
			d.tokens += counter.Count(text)
		}
	}
	return d
}

// asDelivered makes the delivered text again from the text that is stored.
func asDelivered(text string, reply *stored.Reply) string {
	replied := blocks{text}.asReplied(reply).joined()
	return survivors(numberLines(replied, int(reply.GetFirstLine())), reply.GetCut())
}

// survivors returns the whole lines that survive a cut, with a gap between the ends.
func survivors(text string, cut *stored.Cut) string {
	if cut == nil {
		return text
	}
	head, tail := text[:cut.Head], text[len(text)-int(cut.Tail):]
	_, tail, _ = strings.Cut(tail, "\n")
	return head[:strings.LastIndexByte(head, '\n')+1] + dedup.Gap + "\n" + tail
}

func numberLines(text string, first int) string {
	if first == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strconv.Itoa(first+i) + "\t" + line
	}
	return strings.Join(lines, "\n")
}

// keepLineNumbers adjusts the folds of a result's only block so that a host that numbers
// the lines afterwards still gives each its true number. It returns the first line's number.
func keepLineNumbers(text string, folds []marker.Span, first int) int {
	for i := range folds {
		fold := &folds[i]
		dropped := strings.Count(text[fold.Start:fold.End], "\n")
		rest := text[fold.End:]
		switch {
		case rest == "" || rest == "\n" || rest == "\r\n":
			fold.End = len(text)
		case fold.Start == 0:
			first += dropped
		default:
			fold.Marker += strings.Repeat("\n", dropped)
		}
	}
	return first
}

func predictCut(text string, limit SizeCap) *stored.Cut {
	if limit.Max == 0 || len(text) <= limit.Max || headBytes(text, limit.Max) == len(text) {
		return nil
	}
	head := min(limit.Head, limit.Max)
	tail := min(limit.Tail, limit.Max-head)
	return &stored.Cut{Head: uint32(headBytes(text, head)), Tail: uint32(tailBytes(text, tail))}
}

// headBytes is how many of the first bytes of text fit in so many UTF-16 units.
func headBytes(text string, units int) int {
	for at, r := range text {
		units -= utf16.RuneLen(r)
		if units < 0 {
			return at
		}
	}
	return len(text)
}

func tailBytes(text string, units int) int {
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		units -= utf16.RuneLen(r)
		if units < 0 {
			break
		}
		start -= size
	}
	return len(text) - start
}
