package pipeline

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

// A runner reports slow steps only when they are slow. So one line in timedLineShare
// may come or go between two runs, if it holds a timing.
const timedLineShare = 10

// volatile matches what differs between two runs of one command.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		// Durations, with a unit or several, and Go's word for a test that took no time.
		`\b(?:\d[\d.,]* ?(?:[nµμum]?s|[mh]|secs?|mins?|(?:milli)?seconds?|minutes?))+\b`,
		`\(cached\)`,
		// Times of day and clocks, with any date before them.
		`(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?`,
		// Measurements, which have a fraction, and rates.
		`\b\d+\.\d+\b(?: ?\w*/s\b)?`,
		// Random ids, temporary names, processes and ports.
		`(?i:\b(?:0x)?[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b)`,
		`(?i:[/\\](?:tmp|temp|var/folders)[/\\]\S+)`,
		`(?i:\b(?:pid|port|seed|goroutine|localhost|127\.0\.0\.1)\W{1,3}\d+)`,
	}, "|"))
})

// steadyLine is the words of a line that every run of a command prints alike.
type steadyLine struct {
	words string
	// varies says that the line has volatile words too.
	varies bool
}

// steadyLines leaves out punctuation, since a timing's brackets come and go with it.
func steadyLines(text string) []steadyLine {
	isPunctuation := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
	var lines []steadyLine
	// Inside JSON a line ends in an escape.
	for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
		rest := volatile().ReplaceAllLiteralString(line, " ")
		words := strings.Join(strings.FieldsFunc(rest, isPunctuation), " ")
		if words != "" {
			lines = append(lines, steadyLine{words: words, varies: rest != line})
		}
	}
	return lines
}

// isRerun reports whether text is the output of the same run as earlier, but for timings,
// random ids and the order in which steps ended, in the parts that folds took from earlier.
// A log that has grown is a new run.
func isRerun(text, earlier string, folds []*stored.Fold) bool {
	lines, earlierLines := steadyLines(text), steadyLines(earlier)
	allowance := 1 + len(earlierLines)/timedLineShare
	if len(lines) > len(earlierLines) {
		added, allVary := missingFrom(earlierLines, lines)
		if added > allowance || !allVary {
			return false
		}
	}
	var withheld []steadyLine
	for _, fold := range folds {
		withheld = append(withheld, steadyLines(earlier[fold.Start:fold.End])...)
	}
	gone, allVary := missingFrom(lines, withheld)
	return gone <= allowance && allVary && gone < len(withheld)
}

// missingFrom counts the wanted lines that lines lack, and reports whether each of those varies.
func missingFrom(lines, wanted []steadyLine) (missing int, allVary bool) {
	present := map[string]int{}
	for _, line := range lines {
		present[line.words]++
	}
	allVary = true
	for _, line := range wanted {
		if present[line.words] > 0 {
			present[line.words]--
			continue
		}
		missing++
		allVary = allVary && line.varies
	}
	return missing, allVary
}
