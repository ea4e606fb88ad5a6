// Package body has what the wire formats share: a JSON document whose values know
// their place in it, and a builder that makes a request of them.
package body

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/view"
)

// maxDepth is how deep the formats look. A value at this depth is checked, and not taken apart.
const maxDepth = 9

// usualNodeBytes is about how much of a long conversation there is to each value.
const usualNodeBytes = 256

var byteOrderMark = []byte("\ufeff")

// document lists its values in the order in which they begin.
type document struct {
	data  []byte
	nodes []node
}

type node struct {
	name []byte
	span llm.Span
	// next is the index of the first node that is not within this one.
	next int
}

// Value is a part of a JSON document. The zero Value stands for one that is absent or null.
type Value struct {
	document *document
	index    int
	// ambiguous means that a name on the way to this value stands twice in its object.
	ambiguous bool
}

// Parse checks and indexes a JSON document in one pass.
func Parse(data []byte) (Value, error) {
	text := bytes.TrimPrefix(data, byteOrderMark)
	p := parser{
		document: &document{data: data, nodes: make([]node, 0, len(data)/usualNodeBytes)},
		// The decoder reads a bytes.Buffer in place.
		decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsonx.Lenient),
		base:    len(data) - len(text),
	}
	if err := p.value(nil, 0); err != nil {
		return Value{}, fmt.Errorf("not JSON: %w", err)
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Value{}, errors.New("not JSON: text follows the document")
	}
	return Value{document: p.document}, nil
}

type parser struct {
	*document
	decoder *jsontext.Decoder
	base    int
}

func (p *parser) offset() int { return p.base + int(p.decoder.InputOffset()) }

func (p *parser) value(name []byte, depth int) error {
	kind := p.decoder.PeekKind()
	if (kind == '{' || kind == '[') && depth < maxDepth {
		return p.container(name, kind, depth)
	}
	raw, err := p.decoder.ReadValue()
	span := llm.Span{Start: p.offset() - len(raw), End: p.offset()}
	p.nodes = append(p.nodes, node{name: name, span: span, next: len(p.nodes) + 1})
	return err
}

func (p *parser) container(name []byte, kind jsontext.Kind, depth int) error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	index := len(p.nodes)
	p.nodes = append(p.nodes, node{name: name, span: llm.Span{Start: p.offset() - 1}})
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		if err := p.child(kind, next, depth+1); err != nil {
			return err
		}
	}
	_, err := p.decoder.ReadToken()
	p.nodes[index].span.End = p.offset()
	p.nodes[index].next = len(p.nodes)
	return err
}

func (p *parser) child(parent, kind jsontext.Kind, depth int) error {
	if parent == '[' && kind != '{' {
		// The formats look only at the objects in a list, and a node is far larger than a number.
		_, err := p.decoder.ReadValue()
		return err
	}
	if parent == '[' {
		return p.value(nil, depth)
	}
	quoted, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	name := p.data[p.offset()-len(quoted)+1 : p.offset()-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		name, _ = jsontext.AppendUnquote(nil, quoted) // a name that is not Unicode matches none that we seek
	}
	return p.value(name, depth)
}

// Exists reports whether the value is present and not null.
func (v Value) Exists() bool { return v.document != nil }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.kind() == '"' }

// IsList reports whether the value is an array.
func (v Value) IsList() bool { return v.kind() == '[' }

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return v.kind() == 't' }

func (v Value) kind() byte {
	if !v.Exists() {
		return 0
	}
	return v.Raw()[0]
}

func (v Value) span() llm.Span { return v.document.nodes[v.index].span }

// Raw returns the value as it is written. The bytes are the document's own.
func (v Value) Raw() []byte {
	if !v.Exists() {
		return nil
	}
	span := v.span()
	return v.document.data[span.Start:span.End:span.End]
}

// Get returns the member of an object that has one of these names. Of several it
// returns the last, as most readers of JSON do.
func (v Value) Get(names ...string) Value {
	if v.kind() != '{' {
		return Value{}
	}
	var found Value
	nodes := v.document.nodes
	for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
		if slices.ContainsFunc(names, func(name string) bool { return name == string(nodes[i].name) }) {
			found = Value{document: v.document, index: i, ambiguous: v.ambiguous || found.Exists()}
		}
	}
	if found.kind() == 'n' {
		return Value{}
	}
	return found
}

// Objects yields the objects in an array. An object counts as an array of one.
func (v Value) Objects() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.kind() == '{' {
			yield(v)
		}
		if !v.IsList() {
			return
		}
		nodes := v.document.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
			if !yield(Value{document: v.document, index: i, ambiguous: v.ambiguous}) {
				return
			}
		}
	}
}

// Text returns a string's text, and "" for any other value.
func (v Value) Text() string {
	text, _ := v.decode()
	return text
}

// decode is not exact if it had to put U+FFFD for a lone surrogate or a byte that is not UTF-8.
func (v Value) decode() (text string, exact bool) {
	if !v.IsString() {
		return "", false
	}
	decoded, exact := unquote(v.Raw())
	return view.String(decoded), exact
}

// Count returns a whole number that is not negative, and 0 for any other value.
func (v Value) Count() int64 {
	count, err := strconv.ParseInt(string(v.Raw()), 10, 64)
	if err != nil {
		return 0
	}
	return max(count, 0)
}

// Payload returns a string's text. Any other value it returns as JSON, with the same
// spacing and escapes however it was written.
func (v Value) Payload() []byte {
	if !v.Exists() {
		return nil
	}
	if v.IsString() {
		return []byte(v.Text())
	}
	// Parse has checked the value with the same options.
	compact, _ := jsontext.AppendFormat(nil, v.Raw(), jsonx.Lenient, jsontext.PreserveRawStrings(false))
	return compact
}
