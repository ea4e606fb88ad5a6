package config

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

var profileLine = regexp.MustCompile(`(?m)^([ \t]*profile[ \t]*=[ \t]*)("[^"\n]*"|'[^'\n]*')`)

// WithProfile returns the text of the file at path with its profile set, and
// everything else as it was. It refuses a file that has a problem.
func WithProfile(path string, profile Profile) ([]byte, error) {
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c := parse(path, text)
	if len(c.Problems) > 0 {
		return nil, fmt.Errorf("mend the config first: %s", c.Problems[0])
	}
	value := `"` + string(profile) + `"`
	// Top-level keys come before every table, so the first match is the one.
	if at := profileLine.FindStringSubmatchIndex(text); at != nil && c.origins["profile"] != "" {
		return []byte(text[:at[4]] + value + text[at[5]:]), nil
	}
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	return []byte("profile = " + value + ending + text), nil
}
