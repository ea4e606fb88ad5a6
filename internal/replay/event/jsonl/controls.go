package jsonl

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// Unmarshal decodes a record, and accepts raw control characters in its strings.
func Unmarshal(data []byte, into any) error {
	err := json.Unmarshal(data, into, jsonx.Lenient)
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		// They are rare, so only a record that failed pays for the copy.
		return json.Unmarshal(EscapeControls(data), into, jsonx.Lenient)
	}
	return err
}

// EscapeControls returns a copy of data in which the raw control characters
// that careless writers leave in strings are escaped, as JSON demands.
func EscapeControls(data []byte) []byte {
	out := make([]byte, 0, len(data))
	inString, escaped := false, false
	for _, c := range data {
		// A line break in a string means a missing quote, which stays an error.
		if inString && !escaped && c < ' ' && c != '\n' {
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		}
		out = append(out, c)
		if c == '"' && !escaped {
			inString = !inString
		}
		escaped = inString && !escaped && c == '\\'
	}
	return out
}
