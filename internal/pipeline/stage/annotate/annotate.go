// Package annotate words the note that the user may have added to each result.
package annotate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

// Fields lists what a template may name in braces.
func Fields() []string {
	return []string{
		"tool", "tokens", "saved",
		"context_used", "context_left", "session_used", "session_left", "day_used", "day_left",
	}
}

// Template is a note with fields, as in "{context_left} tokens left".
type Template string

// UnmarshalText accepts only known fields.
func (t *Template) UnmarshalText(text []byte) error {
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllSubmatch(text, -1) {
		if !slices.Contains(Fields(), string(match[1])) {
			return fmt.Errorf("unknown field %s: use one of %s", match[0], strings.Join(Fields(), ", "))
		}
	}
	*t = Template(text)
	return nil
}

// Fill puts in the values.
func (t Template) Fill(values map[string]string) string {
	var pairs []string
	for _, field := range Fields() {
		pairs = append(pairs, "{"+field+"}", values[field])
	}
	return strings.NewReplacer(pairs...).Replace(string(t))
}

// Place says where in text a note goes, and in which form. In a JSON object it is a
// last member. Other JSON has no place for one, and the insertion is then empty.
func Place(text, note string) (at int, insertion string) {
	note = marker.Note(note)
	document, isJSON := jsonx.Parse(text)
	if !isJSON || !document.Standard {
		if text != "" && !strings.HasSuffix(text, "\n") {
			note = "\n" + note
		}
		return len(text), note
	}
	if document.Root.Kind != '{' {
		return 0, ""
	}
	members := strings.TrimRight(text[:document.Root.End-1], jsonx.Space)
	insertion = `"ibid_note":"` + jsonx.Encode(note) + `"`
	if !strings.HasSuffix(members, "{") {
		insertion = "," + insertion
	}
	return len(members), insertion
}
