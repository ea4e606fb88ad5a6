package lean

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// symbol stands for a string, so that counting needs no hashing. Zero stands for none.
type symbol int32

// shape is what a line is compared with its neighbours by.
type shape struct {
	// row is the index of the line's row.
	row    int
	indent int
	words  []word
	// colours stands for all of the line's colour codes.
	colours symbol
	// lead and trail are the patterns of the first and the last word that do not start with a number.
	lead, trail symbol
}

type word struct {
	// pattern is the text with a 0 for each run of digits.
	text, pattern symbol
	// value is the number that the word starts with, or NaN.
	value float32
}

// symbols gives each string a symbol of its own.
type symbols map[string]symbol

func (s symbols) of(text string) symbol {
	found, ok := s[text]
	if !ok {
		found = symbol(len(s) + 1)
		s[text] = found
	}
	return found
}

// maxWords is how much of a line is compared.
const maxWords = 128

// shapesOf describes the rows that have words, and says how many symbols that took.
func (p *page) shapesOf(rows []row) (shapes []shape, symbolCount int) {
	known := symbols{}
	for i, r := range rows {
		if r.copies {
			continue
		}
		plain := p.plain(r.first)
		s := shape{row: i, indent: indentOf(plain), colours: known.of(strings.Join(coloursOf(p.body(r.first)), ""))}
		texts := splitWords(plain)
		s.words = make([]word, len(texts))
		for j, text := range texts {
			w := known.word(text)
			s.words[j] = w
			if w.isNumber() {
				continue
			}
			if s.lead == 0 {
				s.lead = w.pattern
			}
			s.trail = w.pattern
		}
		if len(s.words) > 0 {
			shapes = append(shapes, s)
		}
	}
	return shapes, len(known) + 1
}

func (s symbols) word(text string) word {
	w := word{text: s.of(text), value: float32(math.NaN())}
	w.pattern = w.text
	if strings.ContainsAny(text, "0123456789") {
		w.pattern, w.value = s.of(patternOf(text)), leadingNumber(text)
	}
	return w
}

func (w word) isNumber() bool { return !math.IsNaN(float64(w.value)) }

func indentOf(line string) int {
	const tabWidth = 8
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(margin) + (tabWidth-1)*strings.Count(margin, "\t")
}

// splitWords splits at what parts the fields of a log, a table or JSON. In
// scripts that are written without spaces, each character is a word.
func splitWords(line string) []string {
	const firstIdeograph = 0x2E80
	words := make([]string, 0, 16)
	start := 0
	for i, r := range line {
		parts := unicode.IsSpace(r) || strings.ContainsRune(`,;:=|"'()[]{}`, r)
		if !parts && r < firstIdeograph {
			continue
		}
		if start < i {
			words = append(words, line[start:i])
		}
		if len(words) >= maxWords {
			return words
		}
		_, size := utf8.DecodeRuneInString(line[i:])
		start = i + size
		if !parts {
			words = append(words, line[i:start])
		}
	}
	if start < len(line) {
		words = append(words, line[start:])
	}
	return words
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func patternOf(text string) string {
	pattern := make([]byte, 0, len(text))
	for i := range len(text) {
		switch {
		case !isDigit(text[i]):
			pattern = append(pattern, text[i])
		case i == 0 || !isDigit(text[i-1]):
			pattern = append(pattern, '0')
		}
	}
	return string(pattern)
}

func leadingNumber(text string) float32 {
	rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789.")
	if len(rest) < len(text) {
		if value, err := strconv.ParseFloat(text[:len(text)-len(rest)], 32); err == nil {
			return float32(value)
		}
	}
	return float32(math.NaN())
}
