package jsonedit

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/text/lazy"
)

const maxDepth = 500

// A node is a value and where it stands in the file.
type node struct {
	start, end int
	open       byte // '{', '[', or 0 for a scalar
	scalar     any
	items      []item
	tail       gap // before the closing bracket
}

// An item is a member of an object or an element of an array.
type item struct {
	before gap
	start  int
	key    string
	value  *node
	comma  int // offset of the comma that follows, or -1
}

// A gap is the white space before a token, back to the previous token or comment.
type gap struct {
	start            int
	afterLineComment bool
}

type scanner struct {
	data []byte
	pos  int
}

func (s *scanner) errorf(format string, args ...any) error {
	line := 1 + bytes.Count(s.data[:s.pos], []byte("\n"))
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

func (s *scanner) expected(what string) error {
	if s.pos == len(s.data) {
		return s.errorf("expected %s, but the file ends", what)
	}
	r, _ := utf8.DecodeRune(s.data[s.pos:])
	return s.errorf("expected %s, found %q", what, r)
}

func (s *scanner) at(text string) bool { return bytes.HasPrefix(s.data[s.pos:], []byte(text)) }

func (s *scanner) accept(text string) bool {
	found := s.at(text)
	if found {
		s.pos += len(text)
	}
	return found
}

// skip passes white space and comments.
func (s *scanner) skip() (gap, error) {
	last := gap{start: s.pos}
	for s.pos < len(s.data) {
		rest := s.data[s.pos:]
		r, size := utf8.DecodeRune(rest)
		switch {
		case unicode.IsSpace(r) || r == '\ufeff':
			s.pos += size
		case s.at("//"):
			length := bytes.IndexAny(rest, "\r\n")
			if length < 0 {
				length = len(rest)
			}
			s.pos += length
			last = gap{start: s.pos, afterLineComment: true}
		case s.at("/*"):
			length := bytes.Index(rest[2:], []byte("*/"))
			if length < 0 {
				return last, s.errorf("a comment is not closed")
			}
			s.pos += length + len("/**/")
			last = gap{start: s.pos}
		default:
			return last, nil
		}
	}
	return last, nil
}

func (s *scanner) value(depth int) (*node, error) {
	n := &node{start: s.pos}
	var err error
	switch {
	case depth > maxDepth:
		err = s.errorf("values are nested more than %d deep", maxDepth)
	case s.accept("{"):
		n.open = '{'
		err = s.items(n, "}", depth)
	case s.accept("["):
		n.open = '['
		err = s.items(n, "]", depth)
	case s.at(`"`) || s.at("'"):
		n.scalar, err = s.quoted()
	default:
		n.scalar, err = s.literal()
	}
	n.end = s.pos
	return n, err
}

func (s *scanner) items(n *node, closer string, depth int) error {
	before, err := s.skip()
	for err == nil && !s.accept(closer) {
		if len(n.items) > 0 && n.items[len(n.items)-1].comma < 0 {
			return s.expected(fmt.Sprintf("',' or '%s'", closer))
		}
		next := item{before: before, start: s.pos, comma: -1}
		if n.open == '{' {
			next.key, err = s.key()
			if err != nil {
				return err
			}
		}
		next.value, err = s.value(depth + 1)
		if err != nil {
			return err
		}
		before, err = s.skip()
		if err == nil && s.accept(",") {
			next.comma = s.pos - 1
			before, err = s.skip()
		}
		n.items = append(n.items, next)
	}
	n.tail = before
	return err
}

var identifier = lazy.Regexp(`^[\pL\p{Nl}$_][\pL\p{Nl}\p{Nd}\pM\p{Pc}$]*`)

// key reads a member's name, up to the start of its value.
func (s *scanner) key() (name string, err error) {
	if s.at(`"`) || s.at("'") {
		name, err = s.quoted()
	} else {
		name, err = s.bareKey()
	}
	if err != nil {
		return "", err
	}
	if _, err = s.skip(); err != nil {
		return "", err
	}
	if !s.accept(":") {
		return "", s.expected("':'")
	}
	_, err = s.skip()
	return name, err
}

func (s *scanner) bareKey() (string, error) {
	name := identifier().Find(s.data[s.pos:])
	if len(name) == 0 {
		return "", s.expected("a key")
	}
	s.pos += len(name)
	return string(name), nil
}

var number = lazy.Regexp(`^[+-]?(0[xX][[:xdigit:]]+|((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?|Infinity|NaN)`)

func (s *scanner) literal() (any, error) {
	switch {
	case s.accept("true"):
		return true, nil
	case s.accept("false"):
		return false, nil
	case s.accept("null"):
		return nil, nil
	}
	text := string(number().Find(s.data[s.pos:]))
	if text == "" {
		return nil, s.expected("a value")
	}
	s.pos += len(text)
	if strings.HasSuffix(text, "NaN") {
		return math.NaN(), nil
	}
	if strings.ContainsAny(text, "xX") {
		text += "p0"
	}
	// The syntax is checked, and a number out of range is infinite, as in JavaScript.
	value, _ := strconv.ParseFloat(text, 64)
	return value, nil
}

var escapes = map[rune]rune{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '0': 0}

func (s *scanner) quoted() (string, error) {
	quote := string(s.data[s.pos : s.pos+1])
	s.pos++
	var units []uint16
	for !s.accept(quote) {
		if s.pos == len(s.data) || s.at("\n") || s.at("\r") {
			return "", s.errorf("a string is not closed")
		}
		switch {
		case s.accept("\\\r\n"), s.accept("\\\n"), s.accept("\\\r"), s.accept("\\\u2028"), s.accept("\\\u2029"):
		case s.at(`\u`), s.at(`\x`):
			unit, err := s.hexEscape()
			if err != nil {
				return "", err
			}
			units = append(units, unit)
		default:
			escaped := s.accept(`\`)
			r, size := utf8.DecodeRune(s.data[s.pos:])
			s.pos += size
			if meant, ok := escapes[r]; escaped && ok {
				r = meant
			}
			units = utf16.AppendRune(units, r)
		}
	}
	return string(utf16.Decode(units)), nil
}

func (s *scanner) hexEscape() (uint16, error) {
	digits := 4
	if s.at(`\x`) {
		digits = 2
	}
	s.pos += 2
	if s.pos+digits <= len(s.data) {
		if unit, err := strconv.ParseUint(string(s.data[s.pos:s.pos+digits]), 16, 16); err == nil {
			s.pos += digits
			return uint16(unit), nil
		}
	}
	return 0, s.errorf("an escape needs %d hexadecimal digits", digits)
}

// member returns the index of a key. Of two equal keys the last counts, as in JavaScript.
func (n *node) member(key string) int {
	for i := len(n.items) - 1; i >= 0 && n.open == '{'; i-- {
		if n.items[i].key == key {
			return i
		}
	}
	return -1
}

func (n *node) decode() any {
	switch n.open {
	case '{':
		object := make(map[string]any, len(n.items))
		for _, it := range n.items {
			object[it.key] = it.value.decode()
		}
		return object
	case '[':
		array := make([]any, len(n.items))
		for i, it := range n.items {
			array[i] = it.value.decode()
		}
		return array
	}
	return n.scalar
}
