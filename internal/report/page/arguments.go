package page

import (
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// maxValueBesideName is the longest value that stays on the line of its name.
const maxValueBesideName = 80

// argument is one string, number or other plain value among a call's arguments.
type argument struct {
	name string
	// raw is its place in the JSON, within any quotes, and shownAt where it is shown.
	raw     span
	shownAt int
}

// readableArguments lists a call's arguments by name, with their escapes undone. Its
// function turns an offset within one of them into an offset in that list.
func readableArguments(document string) (*pane, func(int) int) {
	arguments := argumentsIn(document)
	if len(arguments) == 0 {
		return &pane{text: document}, func(offset int) int { return offset }
	}
	var text strings.Builder
	var marks []mark
	for i, a := range arguments {
		value := jsonx.Unescape(document[a.raw.start:a.raw.end], 1)
		if a.name != "" {
			marks = append(marks, mark{span{text.Len(), text.Len() + len(a.name)}, nameMark})
			separator := ": "
			if len(value) > maxValueBesideName || strings.Contains(value, "\n") {
				separator = ":\n"
			}
			text.WriteString(a.name + separator)
		}
		arguments[i].shownAt = text.Len()
		text.WriteString(value + "\n")
	}
	return &pane{text: text.String(), marks: marks}, func(offset int) int {
		i := sort.Search(len(arguments), func(i int) bool { return arguments[i].raw.end >= offset })
		if i == len(arguments) || offset < arguments[i].raw.start {
			return -1
		}
		return arguments[i].shownAt + len(jsonx.Unescape(document[arguments[i].raw.start:offset], 1))
	}
}

// argumentsIn returns nothing unless the document is JSON.
func argumentsIn(document string) (arguments []argument) {
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if !jsontext.Value(document).IsValid(options...) {
		return nil
	}
	decoder := jsontext.NewDecoder(strings.NewReader(document), options...)
	for decoder.PeekKind() != 0 {
		within, read := decoder.StackIndex(decoder.StackDepth())
		isName := within == '{' && read%2 == 0
		if isName || strings.ContainsRune("{}[]", rune(decoder.PeekKind())) {
			// The document is valid, so reading cannot fail.
			_, _ = decoder.ReadToken()
			continue
		}
		value, _ := decoder.ReadValue()
		end := int(decoder.InputOffset())
		raw := span{end - len(value), end}
		if value.Kind() == '"' {
			raw = span{raw.start + 1, raw.end - 1}
		}
		arguments = append(arguments, argument{name: nameAt(decoder.StackPointer()), raw: raw})
	}
	return arguments
}

// nameAt spells a path such as "edits.0.old_string".
func nameAt(pointer jsontext.Pointer) string {
	var steps []string
	for step := range pointer.Tokens() {
		steps = append(steps, step)
	}
	return strings.Join(steps, ".")
}
