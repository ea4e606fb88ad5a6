package dedup

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxEscapeDepth covers a string in a document that is itself a string.
	maxEscapeDepth = 2
	// maxJSONDepth bounds the work: each level hashes everything below it again.
	maxJSONDepth = 32
	// minStringBytes is the shortest JSON string worth reading as lines.
	minStringBytes = 80
	// maxTinyItems is how many array items in a row, each too short to start a
	// match, are kept apart. A node takes many times the memory of such an item.
	maxTinyItems = 16
)

// node is a JSON value, by its place in the text.
type node struct {
	start, end int
	kind       jsontext.Kind
	children   []node
	// pinned means that the node cannot go as a whole: a search hit lies within,
	// whose path and score must stay, or its values were not read one by one.
	pinned bool
}

// Python writes these, and its readers take the result for JSON. The stand-ins
// have the same length, so offsets hold.
var nonFiniteNumbers = [][2]string{{"NaN", "0.0"}, {"Infinity", "1.000000"}}

// parseJSON reads text[start:end] if it is one object, array or string.
func parseJSON(text string, start, end int) (node, bool) {
	trimmed := strings.TrimLeft(strings.TrimPrefix(text[start:end], "\ufeff"), " \t\r\n")
	start = end - len(trimmed)
	trimmed = strings.TrimRight(trimmed, " \t\r\n")
	if len(trimmed) < 2 {
		return node{}, false
	}
	if ends := [2]byte{trimmed[0], trimmed[len(trimmed)-1]}; ends != [2]byte{'{', '}'} && ends != [2]byte{'[', ']'} && ends != [2]byte{'"', '"'} {
		return node{}, false
	}
	for _, pair := range nonFiniteNumbers {
		trimmed = strings.ReplaceAll(trimmed, pair[0], pair[1])
	}
	p := jsonParser{text: trimmed, base: start, decoder: jsontext.NewDecoder(
		strings.NewReader(trimmed), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root, err := p.value(0)
	if err != nil {
		return node{}, false
	}
	_, err = p.decoder.ReadToken()
	return root, errors.Is(err, io.EOF)
}

type jsonParser struct {
	decoder *jsontext.Decoder
	text    string
	base    int
}

func (p *jsonParser) offset() int { return p.base + int(p.decoder.InputOffset()) }

func (p *jsonParser) value(depth int) (node, error) {
	n := node{kind: p.decoder.PeekKind()}
	if isContainer := n.kind == '{' || n.kind == '['; !isContainer || depth == maxJSONDepth {
		raw, err := p.decoder.ReadValue()
		n.start, n.end, n.pinned = p.offset()-len(raw), p.offset(), isContainer
		return n, err
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return n, err
	}
	n.start = p.offset() - 1
	tinyInARow := 0
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		if n.kind == '{' {
			name, err := p.decoder.ReadValue()
			if err != nil {
				return n, err
			}
			end := p.offset() - p.base
			n.pinned = n.pinned || namesSearchHit(p.text[end-len(name):end])
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return n, err
		}
		n.pinned = n.pinned || child.pinned
		if tinyInARow++; child.end-child.start >= minValueBytes {
			tinyInARow = 0
		}
		switch {
		case tinyInARow == 0 || n.kind == '[' && tinyInARow <= maxTinyItems:
			n.children = append(n.children, child)
		case n.kind == '[':
			last := &n.children[len(n.children)-1]
			*last = node{start: last.start, end: child.end, pinned: true}
		}
	}
	_, err := p.decoder.ReadToken()
	n.end = p.offset()
	return n, err
}

func namesSearchHit(name string) bool {
	return name == `"snippet"` || strings.HasSuffix(name, `score"`) || strings.HasSuffix(name, `Score"`)
}

// embeddedJSON finds the JSON in one line of a text that is not JSON as a
// whole: a record of a JSON Lines log, or the long values of a document that
// was cut short or numbered.
func (v *view) embeddedJSON(i int) []node {
	l := v.lines[i]
	start, end := int(l.start), int(l.end)
	if end-start < minStringBytes {
		return nil
	}
	if root, ok := parseJSON(v.text, end-len(v.body(i, true)), end); ok && root.kind != '"' {
		return []node{root}
	}
	var values []node
	for at := start; ; {
		open := strings.IndexByte(v.text[at:end], '"')
		if open < 0 {
			return values
		}
		open += at
		for at = open + 1; at < end && v.text[at] != '"'; at++ {
			if v.text[at] == '\\' {
				at++
			}
		}
		if at++; at > end {
			return values
		}
		if at-open >= minStringBytes && strings.HasSuffix(strings.TrimRight(v.text[start:open], " "), `":`) {
			if value, ok := parseJSON(v.text, open, at); ok {
				values = append(values, value)
			}
		}
	}
}
