package redact

import (
	"sort"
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

// flatten undoes the escapes of quotes, slashes and white space, at any depth.
func flatten(text string) (string, offsets) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var flat strings.Builder
	var shifts offsets
	for at := 0; at < len(text); {
		end := at
		for end < len(text)-1 && text[end] == '\\' {
			end++
		}
		if kind := strings.IndexByte(`nrt"/`, text[end]); end > at && kind >= 0 {
			flat.WriteByte("\n\r\t\"/"[kind])
			shifts = append(shifts, struct{ from, dropped int }{flat.Len(), end + 1 - flat.Len()})
		} else {
			flat.WriteString(text[at : end+1])
		}
		at = end + 1
	}
	return flat.String(), shifts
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
