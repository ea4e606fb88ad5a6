package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// table is a header and the statements under it. The first of a file has no header.
type table struct {
	name []string
	// isEntry means that the header has double brackets.
	isEntry    bool
	origin     string
	statements []statement
	// end is the offset after the line of its last statement, or of its header.
	end int
	// err says why the header is not TOML.
	err error
}

// statement is a key with its value.
type statement struct {
	key    []string
	value  any
	origin string
	// start and end are its offsets in the file, without the indent or a comment.
	start, end int
	// err says why it is not TOML. The key is then whatever stands before "=".
	err error
}

// readTables reads a file once, a statement at a time, so that a line that is not
// TOML costs only itself.
func readTables(path, text string) []table {
	tables := []table{{}}
	rest := []byte(text)
	for number := 1; len(rest) > 0; {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		origin := fmt.Sprintf("%s, line %d", path, number)
		start, length := len(text)-len(rest), len(line)
		trimmed := bytes.TrimSpace(line)
		// In a file whose lines end with a lone CR, a first comment would hide all the rest.
		isBlank := len(trimmed) == 0 || trimmed[0] == '#' && !bytes.ContainsRune(trimmed, '\r')
		switch {
		case isBlank:
		case trimmed[0] == '[':
			tables = append(tables, readHeader(trimmed, origin))
		default:
			var s statement
			s, length = readStatement(rest, origin)
			s.start, s.end = start+bytes.Index(line, trimmed), start+length
			tables[len(tables)-1].add(s)
		}
		number += bytes.Count(rest[:length], []byte("\n")) + 1
		_, rest, _ = bytes.Cut(rest[length:], []byte("\n"))
		if !isBlank {
			tables[len(tables)-1].end = len(text) - len(rest)
		}
	}
	return tables
}

// add leaves out the further lines of a broken value, which would each be reported.
func (t *table) add(s statement) {
	afterBroken := len(t.statements) > 0 && t.statements[len(t.statements)-1].err != nil
	if s.key != nil || !afterBroken {
		t.statements = append(t.statements, s)
	}
}

func readHeader(line []byte, origin string) table {
	var parser unstable.Parser
	parser.Reset(line)
	if !parser.NextExpression() {
		return table{name: splitKey(bytes.Trim(line, "[]")), origin: origin, err: parser.Error()}
	}
	header := parser.Expression()
	return table{name: keyOf(header), isEntry: header.Kind == unstable.ArrayTable, origin: origin}
}

// readStatement reads the statement that text begins with. One that is not TOML is
// taken to end with its line, or before a comment.
func readStatement(text []byte, origin string) (s statement, length int) {
	var parser unstable.Parser
	parser.Reset(text)
	if !parser.NextExpression() {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		bare, _, _ := bytes.Cut(line, []byte(" #"))
		return brokenStatement(line, origin, parser.Error()), len(bytes.TrimRight(bare, " \t\r"))
	}
	node := parser.Expression()
	s = statement{key: keyOf(node), origin: origin}
	s.err = toml.Unmarshal(parser.Raw(node.Raw), &s.value)
	for parts := node.Key(); s.err == nil && parts.Next(); {
		members, _ := s.value.(map[string]any)
		s.value = members[string(parts.Node().Data)]
	}
	if s.err != nil {
		// The library's message quotes the value, which may be a secret.
		s.err = errors.New("the value is not valid TOML")
	}
	return s, int(node.Raw.Offset + node.Raw.Length)
}

func brokenStatement(line []byte, origin string, cause error) statement {
	key, _, found := bytes.Cut(line, []byte("="))
	if !found {
		key, _, found = bytes.Cut(line, []byte(": "))
	}
	s := statement{origin: origin, err: fmt.Errorf("%w (a setting is key = value, and text needs quotes)", cause)}
	if bytes.ContainsRune(bytes.TrimSpace(line), '\r') {
		s.err = errors.New("its lines end with a lone CR; save the file with LF or CRLF")
	}
	if !utf8.Valid(line) {
		s.err = errors.New("the text is in another encoding, such as Windows-1252; save the file as UTF-8")
	}
	if found {
		s.key = splitKey(key)
	}
	return s
}

// keyOf returns a key's parts in lower case, since their case is ignored.
func keyOf(node *unstable.Node) (key []string) {
	for parts := node.Key(); parts.Next(); {
		key = append(key, strings.ToLower(string(parts.Node().Data)))
	}
	return key
}

func splitKey(key []byte) []string {
	return strings.Split(strings.ToLower(string(bytes.TrimSpace(key))), ".")
}
