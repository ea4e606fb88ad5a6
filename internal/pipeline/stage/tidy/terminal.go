package tidy

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	controlSequence = lazy.Regexp(`\x1b\[[0-9;:?]*[@-~]`)
	// idleSequences erase a line or show and hide the cursor. They put no text anywhere.
	idleSequences = []string{"\x1b[K", "\x1b[0K", "\x1b[2K", "\x1b[?25l", "\x1b[?25h"}
	// returnSequences do what a carriage return does.
	returnSequences = []string{"\x1b[G", "\x1b[0G", "\x1b[1G"}

	// statusText says in words what its colour says.
	statusText = lazy.Regexp(`(?i:\b(ok|pass(ed|ing)?|done|success\w*|skip(ped)?|warn(ings?)?|info)\b)|[✓✔]` +
		`|^ *(Compiling|Checking|Downloading|Downloaded|Installing|Updating|Running|Finished)$` +
		`|^[. ━█]*(\[ *\d+%\])?$`)
)

// style is how a terminal draws text. The zero style is plain.
type style struct {
	// colour is the code that chose it.
	colour     int
	emphasized bool
}

// run is text in one style.
type run struct {
	style
	text string
}

// cleanTerminal drops from a log the codes that only decorate it, and the frames of
// progress bars. A line in which a code may mean something stays as it is. The log
// must be one that is onlyDecorated.
func cleanTerminal(text string) string {
	if !strings.ContainsAny(text, "\x1b\r") {
		return text
	}
	lines, ending := splitLines(text)
	var current style
	for i, line := range lines {
		runs, last, ok := parseRuns(line, current)
		// A style that goes on over several lines needs its start and its end.
		if ok && current == (style{}) && last == (style{}) && isDecoration(runs) {
			lines[i] = dropFrames(joinRuns(runs))
		}
		current = last
	}
	return strings.Join(lines, "\n") + ending
}

// onlyDecorated reports whether a log has none of the styles that mark a difference,
// and moves the cursor only to the start of its line. Otherwise plain text in it, or
// green, may be the other half of that difference, or be drawn over.
func onlyDecorated(log string) bool {
	for _, sequence := range controlSequence().FindAllString(log, -1) {
		_, ok := style{}.after(sequence)
		if !ok && !slices.Contains(idleSequences, sequence) && !slices.Contains(returnSequences, sequence) {
			return false
		}
	}
	return true
}

// after returns the style that a sequence leaves. It knows neither red, a background,
// inverse, underline, strike-through, hidden text nor the larger palettes.
func (s style) after(sequence string) (style, bool) {
	codes, ok := strings.CutSuffix(sequence[len("\x1b["):], "m")
	if !ok {
		return s, false
	}
	for field := range strings.SplitSeq(codes, ";") {
		code, err := strconv.Atoi("0" + field)
		switch {
		case err != nil:
			return s, false
		case code == 0:
			s = style{}
		case code == 1, code == 2, code == 22:
			s.emphasized = code != 22
		case code == 39:
			s.colour = 0
		case 32 <= code && code <= 37, code == 90, 92 <= code && code <= 97:
			s.colour = code
		case code == 23, code == 24, code == 27, code == 29, code == 49:
			// These switch off a style that is never on here.
		default:
			return s, false
		}
	}
	return s, true
}

// parseRuns splits a line at its sequences, and returns the style that it ends in. It
// reports false if the line has a backspace or another kind of escape.
func parseRuns(line string, current style) (runs []run, last style, ok bool) {
	done := 0
	for _, at := range controlSequence().FindAllStringIndex(line, -1) {
		sequence := line[at[0]:at[1]]
		runs = append(runs, run{current, line[done:at[0]]})
		if slices.Contains(returnSequences, sequence) {
			runs = append(runs, run{current, "\r"})
		}
		current, _ = current.after(sequence)
		done = at[1]
	}
	runs = append(runs, run{current, line[done:]})
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.text == "" })
	ok = !slices.ContainsFunc(runs, func(r run) bool { return strings.ContainsAny(r.text, "\x1b\b") })
	return runs, current, ok
}

// isDecoration reports whether the runs say the same without their styles: each covers
// whole words, and a colour is only on a status.
func isDecoration(runs []run) bool {
	for i, r := range runs {
		if i > 0 && runTogether(runs[i-1], r) || r.colour != 0 && !statusText().MatchString(r.text) {
			return false
		}
	}
	return true
}

// runTogether reports whether two runs would read as one word or number.
func runTogether(a, b run) bool {
	left, _ := utf8.DecodeLastRuneInString(a.text)
	right, _ := utf8.DecodeRuneInString(b.text)
	switch {
	case unicode.IsSpace(left) || unicode.IsSpace(right):
		return false
	case left == '.' && right == '.' && a.style == b.style:
		return false // a dot for each test
	}
	endsLabel := b.text == ":" || strings.HasPrefix(b.text, ": ") || strings.HasPrefix(b.text, ", ")
	return !endsLabel || b.colour != 0
}

func joinRuns(runs []run) string {
	var out strings.Builder
	for _, r := range runs {
		out.WriteString(r.text)
	}
	return out.String()
}
