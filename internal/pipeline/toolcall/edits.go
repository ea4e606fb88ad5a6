package toolcall

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minWrittenBytes leaves out lines such as "}", which say nothing of where an edit is.
const minWrittenBytes = 8

// Edits reports whether the call changes a file.
func (c Call) Edits() bool { return c.Output.Prints == Edited }

// refusal matches how the hosts' editing tools begin to say that they changed nothing.
var refusal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(?:tool_use_)?error\b|"success": ?false|"error": ?"|` +
		`^[^\n]*\b(?:not found|could not find|no replacement|verification failed|failed to)\b`)
})

// EditFailed reports whether an editing tool's result says so. Several set no error flag.
func EditFailed(result string) bool {
	const reach = 200
	return refusal().MatchString(result[:min(len(result), reach)])
}

// WrittenLines returns the lines that an edit with these arguments adds, without their indents.
// It may also return some that the edit removes, which are then no longer in the file.
func WrittenLines(arguments string) []string {
	counts := map[string]int{}
	for _, text := range stringsIn("", parseArguments([]byte(arguments))) {
		isPatch := strings.Contains(text, patchHeader)
		for line := range strings.Lines(text) {
			added, isAdded := strings.CutPrefix(line, "+")
			if isPatch && !isAdded {
				continue
			}
			if isPatch {
				line = added
			}
			counts[strings.TrimSpace(line)]++
		}
	}
	var lines []string
	for line, count := range counts {
		// A line that is in both the old text and the new only says where the edit goes.
		if count == 1 && len(line) >= minWrittenBytes {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return lines
}

// stringsIn returns the strings in a value at any depth, but for paths.
func stringsIn(key string, value any) (texts []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			texts = append(texts, stringsIn(key, field)...)
		}
	case []any:
		for _, item := range value {
			texts = append(texts, stringsIn(key, item)...)
		}
	case string:
		if !slices.Contains(pathKeys, key) {
			texts = append(texts, value)
		}
	}
	return texts
}
