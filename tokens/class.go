package tokens

import (
	"unicode"
	"unicode/utf8"
)

// class is a set of the character kinds that the split patterns tell apart.
// Every rune is of exactly one kind.
type class uint8

const (
	upper    class = 1 << iota // \p{Lu} and \p{Lt}
	lower                      // \p{Ll}
	caseless                   // \p{Lm} and \p{Lo}
	mark                       // \p{M}
	number                     // \p{N}
	newline                    // \r and \n
	blank                      // the rest of \s
	other

	letter = upper | lower | caseless // \p{L}
	space  = newline | blank          // \s
	symbol = mark | other             // [^\s\p{L}\p{N}]
	leader = symbol | blank           // [^\r\n\p{L}\p{N}]
)

// classify reads the same unicode tables as regexp2, so a Go release that
// updates Unicode moves both together.
func classify(r rune) class {
	switch {
	case unicode.Is(unicode.Lo, r), unicode.Is(unicode.Lm, r):
		return caseless
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r), unicode.IsTitle(r):
		return upper
	case unicode.IsMark(r):
		return mark
	case unicode.IsNumber(r):
		return number
	case r == '\r', r == '\n':
		return newline
	case unicode.IsSpace(r):
		return blank
	}
	return other
}

// classTable caches classify for the Basic Multilingual Plane.
type classTable [1 << 16]class

func newClassTable() *classTable {
	t := new(classTable)
	for r := range t {
		t[r] = classify(rune(r))
	}
	return t
}

// at returns the kind and width of the rune at s[i], or zeros at the end of s.
func (t *classTable) at(s string, i int) (class, int) {
	if i >= len(s) {
		return 0, 0
	}
	if b := s[i]; b < utf8.RuneSelf {
		return t[b], 1
	}
	r, width := utf8.DecodeRuneInString(s[i:])
	if int(r) < len(t) {
		return t[r], width
	}
	return classify(r), width
}

// skip returns the end of the run of runes in set that starts at s[i].
func (t *classTable) skip(s string, i int, set class) int {
	for i < len(s) {
		// at is too big to inline, and this loop sees most bytes.
		c, width := t[s[i]], 1
		if s[i] >= utf8.RuneSelf {
			c, width = t.at(s, i)
		}
		if c&set == 0 {
			break
		}
		i += width
	}
	return i
}
