package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Tag is the name of a tag, without its angle brackets.
type Tag string

// UnmarshalText takes "memories" and "<memories>" alike.
func (t *Tag) UnmarshalText(text []byte) error {
	name := strings.TrimSuffix(strings.TrimPrefix(string(text), "<"), ">")
	if !regexp.MustCompile(`^[\pL_][\pL\pN_.:-]*$`).MatchString(name) {
		return fmt.Errorf("%q is not a tag's name, such as \"relevant-memories\"", text)
	}
	*t = Tag(name)
	return nil
}
