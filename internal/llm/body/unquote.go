package body

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// shortEscapes gives the byte that each letter after a backslash stands for.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquote decodes a literal that Parse has checked, into new memory. Nearly all of a request
// is such text, and the library would check it again at more than the cost of the whole first pass.
func unquote(literal []byte) (text []byte, exact bool) {
	text = make([]byte, 0, len(literal))
	if !utf8.Valid(literal) {
		return unquoteByLibrary(text, literal)
	}
	rest := literal[1 : len(literal)-1]
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(text, rest...), true
		}
		text = append(text, rest[:at]...)
		if letter := rest[at+1]; letter != 'u' {
			text = append(text, shortEscapes[letter])
			rest = rest[at+2:]
			continue
		}
		character := codeUnit(rest[at+2 : at+6])
		// Surrogates are rare, and the library knows which of them make a pair.
		if !utf8.ValidRune(character) {
			return unquoteByLibrary(text[:0], literal)
		}
		text = utf8.AppendRune(text, character)
		rest = rest[at+6:]
	}
}

func unquoteByLibrary(buffer, literal []byte) (text []byte, exact bool) {
	text, err := jsontext.AppendUnquote(buffer, literal)
	return text, err == nil
}

func codeUnit(digits []byte) rune {
	var unit [2]byte
	_, _ = hex.Decode(unit[:], digits) // Parse has checked the digits
	return rune(unit[0])<<8 | rune(unit[1])
}
