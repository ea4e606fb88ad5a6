// Package annotate words the note that the user may have added to each result.
package annotate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// Opening begins every note.
const Opening = "[ibid note: "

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
	note = Opening + strings.Join(strings.Fields(note), " ") + "]"
	body := strings.TrimRight(text, " \t\r\n")
	switch {
	case !json.Valid([]byte(text)) || !strings.ContainsAny(body[len(body)-1:], `}]"`):
		if text != "" && !strings.HasSuffix(text, "\n") {
			note = "\n" + note
		}
		return len(text), note
	case !strings.HasSuffix(body, "}"):
		return 0, ""
	}
	members := strings.TrimRight(body[:len(body)-1], " \t\r\n")
	if insertion = `"ibid_note":"` + jsonx.Encode(note) + `"`; !strings.HasSuffix(members, "{") {
		insertion = "," + insertion
	}
	return len(members), insertion
}
