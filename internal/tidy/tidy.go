// Package tidy removes from a tool result what carries no information. It never
// alters the text of a file, so each filter acts only where the call itself
// shows what was printed.
package tidy

import (
	"strings"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/toolcall"
)

// Result is one block of text that a tool returned.
type Result struct {
	Tool string
	// Arguments are the call's, as JSON.
	Arguments []byte
	Text      string
	// Failed means that the host flagged the result as an error. Many failures have no flag.
	Failed bool
}

// A filter returns text as it was if it has nothing to do.
type filter func(prints toolcall.Prints, text string) string

// filters run in this order.
var filters = []filter{
	cleanTerminal,
	collapseRepeats,
	pruneSnapshot,
	groupPaths,
	groupHits,
	unpadNumbers,
}

// Apply returns the result's text, tidied. The same result always gives the same text.
func Apply(result Result) string {
	return apply(toolcall.Expect(result.Tool, result.Arguments), result.Text)
}

func apply(output toolcall.Output, text string) string {
	if output.Dispatched {
		output.Dispatched = false
		if unwrapped, ok := tidyToolSearch(output, text); ok {
			return unwrapped
		}
	}
	if output.Reads {
		return text
	}
	if isJSON(text) {
		return tidyJSON(output, text)
	}
	return outsideGuards(text, func(part string) string {
		if len(part) < len(text) && isJSON(part) {
			return tidyJSON(output, part)
		}
		return filterLines(output.Prints, part)
	})
}

func filterLines(prints toolcall.Prints, text string) string {
	if prints.Any(toolcall.File | toolcall.Unknown) {
		return text
	}
	for _, f := range filters {
		text = f(prints, text)
	}
	return text
}

// outsideGuards changes text, less the lines that hold a reminder, a fence or a marker.
func outsideGuards(text string, change func(string) string) string {
	guards := dedup.Guarded(text)
	if len(guards) == 0 {
		return change(text)
	}
	var out strings.Builder
	done := 0
	for _, guard := range guards {
		if guard.End <= done {
			continue
		}
		start := done + strings.LastIndexByte(text[done:max(done, guard.Start)], '\n') + 1
		end := len(text)
		if at := strings.IndexByte(text[guard.End:], '\n'); at >= 0 {
			end = guard.End + at + 1
		}
		out.WriteString(change(text[done:start]))
		out.WriteString(text[start:end])
		done = end
	}
	out.WriteString(change(text[done:]))
	return out.String()
}

// splitLines returns the lines of text, and the newline that ends it, if any.
func splitLines(text string) (lines []string, ending string) {
	body := strings.TrimSuffix(text, "\n")
	return strings.Split(body, "\n"), text[len(body):]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digitsAt returns the length of the number that s begins with.
func digitsAt(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
