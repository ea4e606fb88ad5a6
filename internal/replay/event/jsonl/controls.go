package jsonl

import "fmt"

// EscapeControls returns a copy of data in which the raw control characters
// that careless writers leave in strings are escaped, as JSON demands.
func EscapeControls(data []byte) []byte {
	return replaceControls(data, func(out []byte, c byte) []byte { return fmt.Appendf(out, `\u%04x`, c) })
}

// MaskControls is like EscapeControls but puts one harmless byte for each, so
// that offsets in the copy hold for data too.
func MaskControls(data []byte) []byte {
	return replaceControls(data, func(out []byte, _ byte) []byte { return append(out, '?') })
}

func replaceControls(data []byte, replace func(out []byte, c byte) []byte) []byte {
	out := make([]byte, 0, len(data))
	inString, escaped := false, false
	for _, c := range data {
		// A line break in a string means a missing quote, which stays an error.
		if inString && !escaped && c < ' ' && c != '\n' {
			out = replace(out, c)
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
