package page

import (
	"fmt"
	"html"
	"os"
)

// markup is HTML that is safe to write as it is. Any other value is text.
//
// The page does without html/template because executing a template makes the
// linker keep every exported method in the program, which adds a third to its size.
type markup string

// slots has the values for a piece of markup, by name.
type slots map[string]any

// fill replaces each $name in m by its value, which it escapes unless that is markup.
// A slot may stand between tags, or in a quoted attribute that is no style or script, and no URL
// unless "#" comes before it.
func (m markup) fill(values slots) markup {
	return markup(os.Expand(string(m), func(name string) string {
		if safe, ok := values[name].(markup); ok {
			return string(safe)
		}
		return html.EscapeString(fmt.Sprint(values[name]))
	}))
}

// with fills the only slot of m, $text.
func (m markup) with(text string) markup { return m.fill(slots{"text": text}) }

// each joins the markup of a list's elements.
func each[T any](list []T, markupOf func(T) markup) markup {
	var joined []byte
	for _, element := range list {
		joined = append(joined, markupOf(element)...)
	}
	return markup(joined)
}
