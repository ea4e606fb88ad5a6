package redact

import (
	"sort"
	"strconv"
	"strings"
)

// offsets maps a flattened text back.
type offsets []shift

// shift says that from this offset of the flat text on, so many bytes have been dropped.
type shift struct{ from, dropped int }

func (o offsets) raw(flat int) int {
	if i := sort.Search(len(o), func(i int) bool { return o[i].from > flat }); i > 0 {
		return flat + o[i-1].dropped
	}
	return flat
}

// flatten drops a terminal's colour codes, and undoes JSON's escapes of ASCII at any depth.
func flatten(text string) (string, offsets) {
	if !strings.Contains(text, `\`) && !strings.Contains(text, "\x1b") {
		return text, nil
	}
	var flat strings.Builder
	var shifts offsets
	for at := 0; at < len(text); {
		c, end, escaped := characterAt(text, at)
		code := controlSequence(text[end:])
		switch {
		case c == '\x1b' && code > 0:
			end += code
		case escaped:
			flat.WriteByte(c)
		default:
			flat.WriteString(text[at:end])
			at = end
			continue
		}
		shifts = append(shifts, shift{from: flat.Len(), dropped: end - flat.Len()})
		at = end
	}
	return flat.String(), shifts
}

// characterAt reads one byte, or an escape behind any number of backslashes.
func characterAt(text string, at int) (c byte, end int, escaped bool) {
	for end = at; end < len(text)-1 && text[end] == '\\'; {
		end++
	}
	if end == at {
		return text[at], at + 1, false
	}
	if kind := strings.IndexByte(`nrt"/`, text[end]); kind >= 0 {
		return "\n\r\t\"/"[kind], end + 1, true
	}
	if after := end + len("u0000"); text[end] == 'u' && after <= len(text) {
		if code, err := strconv.ParseUint(text[end+1:after], 16, 7); err == nil {
			return byte(code), after, true
		}
	}
	return text[end], end + 1, false
}

// controlSequence is the length of what follows an escape character, as in "[0;32m".
func controlSequence(text string) int {
	if !strings.HasPrefix(text, "[") {
		return 0
	}
	rest := strings.TrimLeft(text[1:], "0123456789;:?")
	if rest == "" || rest[0]|0x20 < 'a' || rest[0]|0x20 > 'z' {
		return 0
	}
	return len(text) - len(rest) + 1
}
