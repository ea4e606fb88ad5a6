package redact

import (
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// hideInJSON hides only what lies in a string or a number, so that the document stays valid.
func hideInJSON(document string, found []span) string {
	var out strings.Builder
	done := 0
	for scalar := range jsonx.Scalars(document) {
		found = endingAfter(found, scalar.Start)
		if len(found) == 0 {
			break
		}
		if found[0].start >= scalar.End {
			continue
		}
		out.WriteString(document[done:scalar.Start])
		out.WriteByte('"')
		if scalar.Kind == '"' {
			hideInString(&out, document, span{start: scalar.Start + 1, end: scalar.End - 1}, found)
		} else {
			out.WriteString(found[0].placeholder())
		}
		out.WriteByte('"')
		done = scalar.End
	}
	return out.String() + document[done:]
}

// hideInString writes the inside of a string literal. It hides whole escapes at a time,
// and secrets that touch each other get one placeholder.
func hideInString(out *strings.Builder, document string, inside span, found []span) {
	hiding := false
	for at := inside.start; at < inside.end; {
		end := at + 1
		if strings.HasPrefix(document[at:], `\u`) {
			end = at + len(`\u0000`)
		} else if document[at] == '\\' {
			end++
		}
		found = endingAfter(found, at)
		secret := len(found) > 0 && found[0].start < end
		if !secret {
			out.WriteString(document[at:end])
		} else if !hiding {
			out.WriteString(found[0].placeholder())
		}
		hiding = secret
		at = end
	}
}

// endingAfter drops those of the sorted spans that end at or before the offset.
func endingAfter(spans []span, offset int) []span {
	for len(spans) > 0 && spans[0].end <= offset {
		spans = spans[1:]
	}
	return spans
}
