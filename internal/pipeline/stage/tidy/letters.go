package tidy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	// latinLetters are those without an accent that look like no letter of ASCII.
	latinLetters = "ßæøœłđÆØŒŁĐ"
	// tellingLetters look like nothing in Latin, so they show that a word is Cyrillic or Greek.
	tellingLetters = "бджзийлфцчшщыэюяБГДЖИЙЛПФЦЧШЩЫЭЮЯ" + "δζθλξπσςφψωέήώΔΘΛΞΠΣΦΨΩ"
	// twinLetters look like a dash, a stroke, or a letter of another East Asian script.
	twinLetters = "一丨丶丿乀亅二十口力工卜夕八匕厶千才" + "ノニロカエトタハヒムチオヘベペリ" + "へべぺりくしの"
	// longVowel lengthens the kana before it, and looks like a dash.
	longVowel = 'ー'
)

// character is one character of a JSON string, and how it is written there.
type character struct {
	rune
	written string
}

func (c character) isEscapedByNumber() bool { return strings.HasPrefix(c.written, `\u`) }

// charactersOf splits a valid string literal.
func charactersOf(literal string) []character {
	const escapeBytes = len(`\u0000`)
	var characters []character
	for literal != "" {
		r, size := utf8.DecodeRuneInString(literal)
		if r == '\\' {
			size = len(`\n`)
			if literal[1] == 'u' {
				size = escapeBytes
			}
			text, exact := jsonx.Decode(literal[:size])
			if !exact && len(literal) >= 2*escapeBytes {
				// It may be the first half of a pair.
				pair, whole := jsonx.Decode(literal[:2*escapeBytes])
				if first, _ := utf8.DecodeRuneInString(pair); whole && utf16.RuneLen(first) == 2 {
					text, size = pair, 2*escapeBytes
				}
			}
			r, _ = utf8.DecodeRuneInString(text)
		}
		characters = append(characters, character{r, literal[:size]})
		literal = literal[size:]
	}
	return characters
}

// encodeLike encodes text for the inside of a literal, and keeps escaped what model had escaped.
func encodeLike(model, text string) string {
	if !strings.Contains(model, `\u`) {
		return jsonx.Encode(text)
	}
	escapes := map[rune]string{}
	for _, c := range charactersOf(model) {
		if c.isEscapedByNumber() {
			escapes[c.rune] = c.written
		}
	}
	var out strings.Builder
	for _, c := range charactersOf(jsonx.Encode(text)) {
		if written, ok := escapes[c.rune]; ok {
			c.written = written
		}
		out.WriteString(c.written)
	}
	return out.String()
}

// spellOut writes out the escaped letters of a literal that cannot be taken for
// others. Where one can, or is invisible, its escape is all that shows it.
func spellOut(literal string) string {
	if !strings.Contains(literal, `\u`) {
		return literal
	}
	characters := charactersOf(literal)
	var out strings.Builder
	for start, end := 0, 0; start < len(characters); start = end {
		end = start + 1
		for end < len(characters) && inWord(characters[start].rune) && inWord(characters[end].rune) {
			end++
		}
		plainWord := isPlainWord(characters[start:end])
		for i := start; i < end; i++ {
			c := characters[i]
			// A server may have escaped ASCII so that it cannot form a tag.
			if c.isEscapedByNumber() && c.rune >= utf8.RuneSelf && (plainWord || isPlainSyllable(characters, i)) {
				c.written = string(c.rune)
			}
			out.WriteString(c.written)
		}
	}
	return out.String()
}

// inWord reports whether r is part of a word in a script that puts spaces between words.
func inWord(r rune) bool {
	return (!endsWord(r) || unicode.IsMark(r)) && syllabaryOf(r) == nil && r != longVowel
}

// isPlainWord reports whether a word is in one alphabet, and plainly so.
func isPlainWord(word []character) bool {
	all := func(is func(rune) bool) bool {
		return !slices.ContainsFunc(word, func(c character) bool { return !is(c.rune) })
	}
	if all(isPlainLatin) {
		return true
	}
	telling := slices.ContainsFunc(word, func(c character) bool { return strings.ContainsRune(tellingLetters, c.rune) })
	return telling && (all(isCommonCyrillic) || all(isCommonGreek))
}

func isPlainLatin(r rune) bool {
	if r < utf8.RuneSelf || strings.ContainsRune(latinLetters, r) {
		return true
	}
	base := norm.NFD.String(string(r))[0]
	return 'À' <= r && r <= 'ž' && base < utf8.RuneSelf
}

func isCommonCyrillic(r rune) bool { return 'Ѐ' <= r && r <= 'џ' }

func isCommonGreek(r rune) bool { return 'Έ' <= r && r <= 'ώ' && unicode.IsLetter(r) }

// syllabaryOf returns the East Asian script that r is an everyday letter of, or nil.
// That leaves out fillers, parts of letters, and second codes for the same letter.
func syllabaryOf(r rune) *unicode.RangeTable {
	switch {
	case '\u4e00' <= r && r <= '\u9fff':
		return unicode.Han
	case 'ぁ' <= r && r <= 'ん':
		return unicode.Hiragana
	case 'ァ' <= r && r <= 'ヶ':
		return unicode.Katakana
	case '가' <= r && r <= '힣':
		return unicode.Hangul
	}
	return nil
}

// isPlainSyllable reports whether character i is an East Asian letter that has no
// twin, or has a neighbour to show which of the two it is.
func isPlainSyllable(characters []character, i int) bool {
	// A literal begins and ends with a quote, so a letter has both neighbours.
	r := characters[i].rune
	before, after := syllabaryOf(characters[i-1].rune), syllabaryOf(characters[i+1].rune)
	if r == longVowel {
		return before == unicode.Katakana
	}
	script := syllabaryOf(r)
	return script != nil && (!strings.ContainsRune(twinLetters, r) || before == script || after == script)
}
