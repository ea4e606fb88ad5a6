package tidy

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/jsonstring"
	"github.com/ibid/ibid/internal/toolcall"
)

const jsonSpace = " \t\r\n"

func isJSON(text string) bool {
	_, ok := dedup.LongStrings(text)
	return ok
}

func tidyJSON(output toolcall.Output, text string) string {
	switch {
	case output.Enveloped:
		return tidyEnvelope(output.Prints, text)
	case !output.Any(toolcall.Data) || output.Any(toolcall.File|toolcall.Unknown):
		return text
	case output.Any(toolcall.Snapshot):
		return tidyBrowserEnvelope(compact(text))
	}
	return compact(text)
}

// compact drops the white space between the tokens of a valid document, and
// spells out the letters that its strings escape. A final newline stays.
func compact(document string) string {
	var out strings.Builder
	out.Grow(len(document))
	for i := 0; i < len(document); i++ {
		switch c := document[i]; c {
		case ' ', '\t', '\r', '\n':
		case '"':
			end := i + 1
			for ; document[end] != '"'; end++ {
				if document[end] == '\\' {
					end++
				}
			}
			writeUnescaped(&out, document[i:end+1])
			i = end
		default:
			out.WriteByte(c)
		}
	}
	if strings.HasSuffix(document, "\n") {
		out.WriteByte('\n')
	}
	return out.String()
}

// writeUnescaped leaves escaped what is invisible, and ASCII, which a server may
// have escaped so that it cannot form a tag.
func writeUnescaped(out *strings.Builder, literal string) {
	const escapeBytes = len(`\u0000`)
	for {
		at := strings.IndexByte(literal, '\\')
		if at < 0 {
			out.WriteString(literal)
			return
		}
		out.WriteString(literal[:at])
		size, text := 2, literal[at:at+2]
		if text == `\u` {
			size, text = escapeBytes, literal[at:at+escapeBytes]
			decoded, _ := jsonstring.Decode(text)
			if r, _ := utf8.DecodeRuneInString(decoded); r >= utf8.RuneSelf && unicode.IsLetter(r) {
				text = decoded
			}
		}
		out.WriteString(text)
		literal = literal[at+size:]
	}
}

// member is a name and a value of an object, or an item of an array, as written.
type member struct{ name, value string }

type members []member

// split returns the members of a document that begins with the given bracket.
func split(document string, bracket jsontext.Kind) (members, bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(document), jsontext.AllowInvalidUTF8(true))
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
	text, exact := jsonstring.Decode((*value)[1 : len(*value)-1])
	if !exact || !utf8.ValidString(text) {
		return
	}
	if changed := change(text); changed != text {
		*value = `"` + jsonstring.Encode(changed) + `"`
	}
}

// afterDocument returns the white space that ends text.
func afterDocument(text string) string { return text[len(strings.TrimRight(text, jsonSpace)):] }
