package tidy

import (
	"slices"
	"strings"
	"unicode"
)

var (
	failureWords = wordSet(`err errors fatal panic panicked traceback abort aborted crash crashed killed segmentation
		expect expected unexpected want wanted got actual received mismatch diff differ differs`)
	failureStarts  = []string{"fail", "assert"}
	failureEndings = []string{"error", "exception"}
	failureSigns   = []string{"not ok", "✗", "✘", "✕", "✖", "❌", "!=", "≠"}
)

// readsAsFailure reports whether a log speaks of a failure or compares two values.
// A pipe hides an exit status, and some hosts never flag one. No list of words
// finds every failure, so the filters for other logs do not rely on it.
func readsAsFailure(log string) bool {
	log = strings.ToLower(controlSequence().ReplaceAllString(log, " "))
	if slices.ContainsFunc(failureSigns, func(sign string) bool { return strings.Contains(log, sign) }) {
		return true
	}
	for line := range strings.Lines(log) {
		previous := ""
		for word := range strings.FieldsFuncSeq(line, endsWord) {
			if isFailureWord(word) && previous != "0" && previous != "no" {
				return true
			}
			previous = word
		}
	}
	return false
}

func isFailureWord(word string) bool {
	return failureWords[word] ||
		slices.ContainsFunc(failureStarts, func(start string) bool { return strings.HasPrefix(word, start) }) ||
		slices.ContainsFunc(failureEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func endsWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
