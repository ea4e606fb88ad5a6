package tidy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

// minUnfinishedFrames is how many frames show a progress bar that stops short of its end.
const minUnfinishedFrames = 10

var (
	// measure is a share that is done, as "42%" or "3/8".
	measure = lazy.Regexp(`(\d+(?:\.\d+)?)(?: ?%|/(\d+(?:\.\d+)?))`)
	// frameWord begins with a letter, since a frame's sizes and times change.
	frameWord = lazy.Regexp(`\pL[\pL\pN_]*`)
	units     = wordSet("B k K M G kB KB MB GB KiB MiB GiB s ms it")
)

// frame is one state of a progress bar. The zero frame is any other text.
type frame struct {
	// label is the text before the measure, less its bar or spinner.
	label       string
	done, total float64
	// words are those after the measure.
	words []string
}

// dropFrames keeps only the last frame of each progress bar in a line. A carriage
// return alone shows nothing, since it may be part of a value: the frames must have
// the same words, and a measure that rises.
func dropFrames(line string) string {
	body := strings.TrimSuffix(line, "\r")
	if !strings.Contains(body, "\r") {
		return line
	}
	texts := slices.DeleteFunc(strings.Split(body, "\r"), func(text string) bool { return text == "" })
	var kept []string
	for start, end := 0, 0; start < len(texts); start = end {
		first := parseFrame(texts[start])
		last := first
		for end = start + 1; end < len(texts); end++ {
			next := parseFrame(texts[end])
			if !next.advances(last) {
				break
			}
			last = next
		}
		if last.done > first.done && (last.done == last.total || end-start >= minUnfinishedFrames) {
			kept = append(kept, texts[end-1])
		} else {
			kept = append(kept, texts[start:end]...)
		}
	}
	if len(kept) == len(texts) {
		return line
	}
	return strings.Join(kept, "\r") + line[len(body):]
}

func parseFrame(text string) frame {
	at := measure().FindStringSubmatchIndex(text)
	if at == nil {
		return frame{}
	}
	f := frame{label: strings.Join(strings.FieldsFunc(text[:at[0]], endsWord), " "), total: 100}
	// A number that is out of range is infinite, which no measure rises to.
	f.done, _ = strconv.ParseFloat(text[at[2]:at[3]], 64)
	if at[4] >= 0 {
		f.total, _ = strconv.ParseFloat(text[at[4]:at[5]], 64)
	}
	f.words = slices.DeleteFunc(frameWord().FindAllString(text[at[1]:], -1), func(word string) bool { return units[word] })
	return f
}

// advances reports whether f is a later state of the same bar. It may add words, such as "done".
func (f frame) advances(earlier frame) bool {
	sameWords := len(f.words) >= len(earlier.words) && slices.Equal(f.words[:len(earlier.words)], earlier.words)
	return sameWords && f.label == earlier.label && f.total == earlier.total &&
		earlier.done < earlier.total && earlier.done <= f.done && f.done <= f.total
}
