package jsonx

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MinNodeBytes is the shortest value that is sure of a node of its own. A node takes
	// many times the memory of a shorter one.
	MinNodeBytes = 16
	// maxShortItems is how many shorter array items in a row still get a node each.
	maxShortItems = 16
	// maxTreeDepth bounds the work of a caller that reads each node's text, and so reads
	// the innermost values once for each level.
	maxTreeDepth = 32
)

// ShortItems is the Kind of a node that stands for a row of short array items.
const ShortItems jsontext.Kind = 0

// Node is a JSON value, by its place in the text. Trees are shared: never change one.
type Node struct {
	Start, End int
	// Children are an array's items, or an object's values of at least [MinNodeBytes].
	Children []Node
	Kind     jsontext.Kind
	// Deep says that the tree leaves out values within this one, because they are nested too deeply.
	Deep bool
}

// Len is the size of the value as it is written.
func (n Node) Len() int { return n.End - n.Start }

// Document is a text that is one object, array or string.
type Document struct {
	Root Node
	// Standard is false if the text has a byte order mark, NaN or Infinity, which many
	// readers refuse. Python writes the last two, and a model takes the result for JSON.
	Standard bool
}

// The stand-ins have the same length, so offsets hold.
var nonFiniteNumbers = strings.NewReplacer("NaN", "0.0", "Infinity", "1.000000")

var bytesParsed atomic.Int64

// BytesParsed returns how much text this process has built trees from, which shows
// whether a text was parsed twice.
func BytesParsed() int64 { return bytesParsed.Load() }

// Parse reads text if it is one object, array or string. A text that was parsed
// recently is not parsed again.
func Parse(text string) (Document, bool) {
	if _, _, ok := trim(text); !ok {
		return Document{}, false
	}
	key := keyOf(text)
	result, found := recent.get(key)
	if !found {
		result = parse(text, 0)
		recent.put(key, result)
	}
	return result.document, result.ok
}

// ParsePart is like [Parse] for text[start:end], and gives offsets into text. It remembers nothing.
func ParsePart(text string, start, end int) (Node, bool) {
	result := parse(text[start:end], start)
	return result.document.Root, result.ok
}

type parsed struct {
	document Document
	ok       bool
	// nodes counts the room for nodes that the tree takes.
	nodes int
}

// parse adds base to every offset.
func parse(text string, base int) parsed {
	body, start, ok := trim(text)
	if !ok {
		return parsed{}
	}
	result := parseBody(body, base+start)
	if result.ok {
		result.document.Standard = !strings.HasPrefix(text, byteOrderMark)
	} else if strings.Contains(body, "NaN") || strings.Contains(body, "Infinity") {
		result = parseBody(nonFiniteNumbers.Replace(body), base+start)
	}
	return result
}

const byteOrderMark = "\ufeff"

// trim returns text without what may stand around a document, and the offset of that
// body. It reports whether the body begins and ends as a document does.
func trim(text string) (body string, start int, ok bool) {
	body = strings.TrimLeft(strings.TrimPrefix(text, byteOrderMark), Space)
	start = len(text) - len(body)
	body = strings.TrimRight(body, Space)
	if len(body) < 2 {
		return "", 0, false
	}
	kind := strings.IndexByte(`{["`, body[0])
	return body, start, kind >= 0 && body[len(body)-1] == `}]"`[kind]
}

func parseBody(body string, base int) parsed {
	bytesParsed.Add(int64(len(body)))
	p := parser{decoder: NewDecoder(body), base: base}
	root, err := p.value(0)
	if err != nil {
		return parsed{}
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return parsed{}
	}
	return parsed{document: Document{Root: root}, ok: true, nodes: p.nodes}
}

type parser struct {
	decoder *jsontext.Decoder
	base    int
	nodes   int
}

func (p *parser) offset() int { return p.base + int(p.decoder.InputOffset()) }

func isContainer(kind jsontext.Kind) bool { return kind == '{' || kind == '[' }

func (p *parser) value(depth int) (Node, error) {
	kind := p.decoder.PeekKind()
	if isContainer(kind) && depth < maxTreeDepth {
		return p.container(kind, depth)
	}
	raw, err := p.decoder.ReadValue()
	return Node{Start: p.offset() - len(raw), End: p.offset(), Kind: kind, Deep: isContainer(kind)}, err
}

func (p *parser) container(kind jsontext.Kind, depth int) (Node, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return Node{}, err
	}
	n := Node{Start: p.offset() - 1, Kind: kind}
	shortInARow := 0
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		if kind == '{' {
			if _, err := p.decoder.ReadValue(); err != nil {
				return Node{}, err
			}
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return Node{}, err
		}
		shortInARow++
		if child.Len() >= MinNodeBytes {
			shortInARow = 0
		}
		n.add(child, shortInARow)
	}
	_, err := p.decoder.ReadToken()
	n.End = p.offset()
	p.nodes += cap(n.Children)
	return n, err
}

// add takes in a child that ends a row of so many short values.
func (n *Node) add(child Node, shortInARow int) {
	n.Deep = n.Deep || child.Deep
	switch {
	case shortInARow == 0 || n.Kind == '[' && shortInARow <= maxShortItems:
		n.Children = append(n.Children, child)
	case n.Kind == '[':
		last := &n.Children[len(n.Children)-1]
		*last = Node{Start: last.Start, End: child.End, Kind: ShortItems}
	}
}
