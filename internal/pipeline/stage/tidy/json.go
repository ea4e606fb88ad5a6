package tidy

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/jsonx"
)

func isJSON(text string) bool {
	_, ok := jsonx.Parse(text)
	return ok
}

func tidyJSON(output toolcall.Output, text string, failed bool) string {
	switch {
	case failed:
		return text
	case output.Enveloped:
		return tidyEnvelope(output.Prints, text)
	case !output.Any(toolcall.Data) || looksSaved(text):
		return text
	case output.Any(toolcall.Hits) && strings.Contains(text, "\n"):
		// A search of one file may have printed all its lines.
		return text
	case output.Any(toolcall.Snapshot):
		return tidyBrowserEnvelope(text)
	}
	return compact(text)
}

// looksSaved reports whether a document has what an editor adds and a serializer
// seldom does: a final newline, a byte order mark, CRLF, tabs or an empty line.
func looksSaved(document string) bool {
	return strings.HasSuffix(document, "\n") || strings.HasPrefix(document, "\ufeff") ||
		strings.ContainsAny(document, "\r\t") || strings.Contains(document, "\n\n")
}

// compact drops the white space between the tokens of a valid document, and
// spells out the plain letters that its strings escape.
func compact(document string) string {
	var out strings.Builder
	out.Grow(len(document))
	done := 0
	for start, end := range jsonx.Literals(document) {
		writeWithoutSpace(&out, document[done:start])
		out.WriteString(spellOut(document[start:end]))
		done = end
	}
	writeWithoutSpace(&out, document[done:])
	return out.String()
}

func writeWithoutSpace(out *strings.Builder, text string) {
	for i := range len(text) {
		// Outside a string, JSON's white space is all that can be this low.
		if text[i] > ' ' {
			out.WriteByte(text[i])
		}
	}
}

// member is a name and a value of an object, or an item of an array, as written.
type member struct{ name, value string }

type members []member

// split returns the members of a document that begins with the given bracket. It refuses
// an object that has a name twice, since find could not tell which one a reader takes.
func split(document string, bracket jsontext.Kind) (members, bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(document), jsonx.Lenient, jsontext.AllowDuplicateNames(false))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != bracket {
		return nil, false
	}
	failed := false
	next := func() string {
		raw, err := decoder.ReadValue()
		failed = failed || err != nil
		end := int(decoder.InputOffset())
		return document[end-len(raw) : end]
	}
	var found members
	for kind := decoder.PeekKind(); kind != '}' && kind != ']' && !failed; kind = decoder.PeekKind() {
		var m member
		if bracket == '{' {
			m.name = next()
		}
		m.value = next()
		found = append(found, m)
	}
	return found, !failed
}

// find returns the value of the member with this name, or nil.
func (ms members) find(name string) *string {
	for i := range ms {
		if ms[i].name == `"`+name+`"` {
			return &ms[i].value
		}
	}
	return nil
}

// object and array write the members back, with no white space between them.
func (ms members) object() string { return "{" + ms.join() + "}" }
func (ms members) array() string  { return "[" + ms.join() + "]" }

func (ms members) join() string {
	var out strings.Builder
	for i, m := range ms {
		if i > 0 {
			out.WriteByte(',')
		}
		if m.name != "" {
			out.WriteString(m.name + ":")
		}
		out.WriteString(m.value)
	}
	return out.String()
}

// changeString changes the text that a value encodes, if it is a string that
// can be written back exactly.
func changeString(value *string, change func(string) string) {
	if value == nil || !strings.HasPrefix(*value, `"`) {
		return
	}
	text, exact := jsonx.Decode((*value)[1 : len(*value)-1])
	if !exact || !utf8.ValidString(text) {
		return
	}
	if changed := change(text); changed != text {
		*value = `"` + encodeLike(*value, changed) + `"`
	}
}

// afterDocument returns the white space that ends text.
func afterDocument(text string) string { return text[len(strings.TrimRight(text, jsonx.Space)):] }
