package redact

import (
	"sort"
	"strconv"
	"strings"
)

// offsets maps a flattened text back. Each entry says from which flat offset on
// so many bytes have been dropped.
type offsets []struct{ from, dropped int }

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
		switch code := controlSequence(text[end:]); {
		case c == '\x1b' && code > 0:
			end += code
		case escaped:
			flat.WriteByte(c)
		default:
			flat.WriteString(text[at:end])
			at = end
			continue
		}
		shifts, at = append(shifts, struct{ from, dropped int }{flat.Len(), end - flat.Len()}), end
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

// hideInJSON hides only what lies in a string or a number, whole escapes at a time,
// so that the document stays valid.
func hideInJSON(text string, found []span) string {
	var out strings.Builder
	inString, hiding := false, false
	for at := 0; at < len(text); {
		end := at + 1
		isValue := inString && text[at] != '"'
		switch c := text[at]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\' && text[end] == 'u':
			end = at + len(`\u0000`)
		case inString && c == '\\':
			end++
		case !inString && (c == '-' || '0' <= c && c <= '9'):
			end, isValue = len(text)-len(strings.TrimLeft(text[at:], "0123456789+-.eE")), true
		}
		for len(found) > 0 && found[0].end <= at {
			found = found[1:]
		}
		secret := isValue && len(found) > 0 && found[0].start < end
		switch {
		case !secret:
			out.WriteString(text[at:end])
		case !inString:
			out.WriteString(`"` + found[0].placeholder() + `"`)
		case !hiding:
			out.WriteString(found[0].placeholder())
		}
		at, hiding = end, secret
	}
	return out.String()
}
