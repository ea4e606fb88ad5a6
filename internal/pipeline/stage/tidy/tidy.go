// Package tidy removes from a tool result what it can show to be noise. It never
// alters the text of a file, so each filter acts only where the call itself
// shows what was printed. In a failure any byte may be the evidence, so all that
// it does there is to count a flood of equal lines.
package tidy

import (
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// Result is one block of text that a tool returned.
type Result struct {
	// Output is what the call says that the text can hold.
	Output toolcall.Output
	Text   string
	// Failed means that the host flagged the result as an error. Many failures have no flag.
	Failed bool
}

// Apply returns the result's text, tidied. The same result always gives the same text.
func Apply(result Result) string {
	return apply(result.Output, result.Text, result.Failed)
}

func apply(output toolcall.Output, text string, failed bool) string {
	if output.Dispatched && !failed {
		output.Dispatched = false
		if unwrapped, ok := tidyToolSearch(output, text); ok {
			return unwrapped
		}
	}
	if output.Reads || output.Any(toolcall.File|toolcall.Unknown) {
		return text
	}
	failed = failed || dedup.ReportsFailure(text)
	if isJSON(text) {
		return tidyJSON(output, text, failed)
	}
	failed = failed || output.Any(toolcall.Log) && (!onlyDecorated(text) || readsAsFailure(text))
	return outsideGuards(text, func(part string, followed bool) string {
		body := strings.TrimSuffix(part, "\n")
		switch {
		case followed && isJSON(body):
			// The newline is the fence's, and no sign of a file.
			return tidyJSON(output, body, failed) + part[len(body):]
		case len(part) < len(text) && isJSON(part):
			return tidyJSON(output, part, failed)
		case output.Prints == toolcall.Log && failed:
			return collapseFloods(part)
		case output.Prints == toolcall.Log:
			// Repeats come first, so that lines which differ in colour are not counted as equal.
			return cleanTerminal(collapseRepeats(part))
		case failed || output.Any(toolcall.Log):
			// A log's line may look like a hit, a path or a numbered line.
			return part
		}
		part = pruneSnapshot(output.Prints, part)
		part = groupPaths(output.Prints, part, followed)
		part = groupHits(output.Prints, part, followed)
		return unpadNumbers(output.Prints, part)
	})
}

// outsideGuards changes text, less the lines that hold a reminder, a fence or a
// marker. It tells change whether such a line follows the part.
func outsideGuards(text string, change func(part string, followed bool) string) string {
	var out strings.Builder
	done := 0
	for _, guard := range dedup.Guarded(text) {
		if guard.End <= done {
			continue
		}
		start := done + strings.LastIndexByte(text[done:max(done, guard.Start)], '\n') + 1
		end := len(text)
		if at := strings.IndexByte(text[guard.End:], '\n'); at >= 0 {
			end = guard.End + at + 1
		}
		out.WriteString(change(text[done:start], true))
		out.WriteString(text[start:end])
		done = end
	}
	out.WriteString(change(text[done:], false))
	return out.String()
}

// splitLines returns the lines of text, and the newline that ends it, if any.
func splitLines(text string) (lines []string, ending string) {
	body := strings.TrimSuffix(text, "\n")
	return strings.Split(body, "\n"), text[len(body):]
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digitsAt returns the length of the number that s begins with.
func digitsAt(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
