package pipeline

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/tokens"
)

// delivery predicts what a host makes of a result after ibid has answered.
type delivery struct {
	// text is the blocks, numbered and joined, before any cut.
	text   string
	cut    *stored.Cut
	tokens int
}

func deliver(blocks []string, firstLine uint32, limit *ibidv1.SizeCap, counter *tokens.Counter) delivery {
	d := delivery{text: numberLines(strings.Join(blocks, "\n"), firstLine)}
	switch d.cut = predictCut(d.text, limit); {
	case d.cut != nil:
		d.tokens = counter.Count(d.text[:d.cut.Head]) + counter.Count(d.text[len(d.text)-int(d.cut.Tail):])
	case firstLine > 0:
		d.tokens = counter.Count(d.text)
	default:
		for _, block := range blocks {
			d.tokens += counter.Count(block)
		}
	}
	return d
}

// asSource makes the delivered text again from the text that went in.
func asSource(original string, reply *stored.Reply) string {
	return survivors(numberLines(spliced([]string{original}, reply.GetFolds(), reply.GetNote())[0], reply.GetFirstLine()), reply.GetCut())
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

// applyFolds puts in the markers that fall within text, which starts at offset.
func applyFolds(text string, offset int, folds []*stored.Fold) string {
	var out strings.Builder
	at := 0
	for _, fold := range folds {
		if start, end := int(fold.Start)-offset, int(fold.End)-offset; start >= at && end <= len(text) {
			out.WriteString(text[at:start])
			out.Write(fold.Marker)
			at = end
		}
	}
	if at == 0 && out.Len() == 0 {
		return text
	}
	out.WriteString(text[at:])
	return out.String()
}

func numberLines(text string, first uint32) string {
	if first == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strconv.Itoa(int(first)+i) + "\t" + line
	}
	return strings.Join(lines, "\n")
}

// keepLineNumbers adjusts folds so that a host that numbers the lines afterwards
// still gives each its true number. It returns the first line's number.
func keepLineNumbers(text string, folds []*stored.Fold, first uint32) uint32 {
	for _, fold := range folds {
		dropped := strings.Count(text[fold.Start:fold.End], "\n")
		switch rest := text[fold.End:]; {
		case rest == "" || rest == "\n" || rest == "\r\n":
			fold.End = uint32(len(text))
		case fold.Start == 0:
			first += uint32(dropped)
		default:
			fold.Marker = append(fold.Marker, strings.Repeat("\n", dropped)...)
		}
	}
	return first
}

func predictCut(text string, limit *ibidv1.SizeCap) *stored.Cut {
	maxChars := int(limit.GetMaxChars())
	if maxChars == 0 || len(text) <= maxChars || headBytes(text, maxChars) == len(text) {
		return nil
	}
	headChars := min(int(limit.GetHeadChars()), maxChars)
	tailChars := min(int(limit.GetTailChars()), maxChars-headChars)
	return &stored.Cut{
		Head: uint32(headBytes(text, headChars)),
		Tail: uint32(tailBytes(text, tailChars)),
	}
}

// headBytes is how many of the first bytes of text fit in so many UTF-16 units.
func headBytes(text string, chars int) int {
	for at, r := range text {
		if chars -= utf16.RuneLen(r); chars < 0 {
			return at
		}
	}
	return len(text)
}

func tailBytes(text string, chars int) int {
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if chars -= utf16.RuneLen(r); chars < 0 {
			break
		}
		start -= size
	}
	return len(text) - start
}
