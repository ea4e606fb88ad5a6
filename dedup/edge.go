package dedup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A marker inside a line begins and ends only at white space, at a quote or a bracket, or in a
// script that has no spaces. That leaves every word, number, escape and character whole.
const (
	opensWord  = `"'>({=,:`
	closesWord = `"'<)}],;`
)

// isStartEdge reports whether a marker may begin at this offset, which is inside a line.
func isStartEdge(text string, at int) bool {
	before, size := utf8.DecodeLastRuneInString(text[:at])
	first, _ := utf8.DecodeRuneInString(text[at:])
	switch {
	case unicode.IsSpace(first) || !splitsCleanly(before, first):
		return false
	case unicode.IsSpace(before) || isUnspaced(first):
		return true
	case !unicode.IsLetter(first):
		return false
	}
	twoBefore, _ := utf8.DecodeLastRuneInString(text[:at-size])
	isApostrophe := before == '\'' && unicode.IsLetter(twoBefore)
	return strings.ContainsRune(opensWord, before) && !isApostrophe || endsInEscapedNewline(text[:at])
}

// isEndEdge reports whether a marker may end at this offset.
func isEndEdge(text string, at int) bool {
	last, _ := utf8.DecodeLastRuneInString(text[:at])
	if unicode.IsSpace(last) {
		return false
	}
	if at == len(text) {
		return true
	}
	after, size := utf8.DecodeRuneInString(text[at:])
	switch {
	case after == '\n' || after == '\r':
		return true
	case !splitsCleanly(last, after):
		return false
	case unicode.IsSpace(after) || isUnspaced(last) || strings.HasPrefix(text[at:], `\n`):
		return true
	}
	twoAfter, _ := utf8.DecodeRuneInString(text[at+size:])
	// A mark between two letters or digits is part of a word, as in "don't", "1,000" or a colour code.
	isInWord := after != '<' && isWordRune(last) && isWordRune(twoAfter)
	endsEntity := after == ';' && strings.ContainsRune(text[max(at-10, 0):at], '&')
	return strings.ContainsRune(closesWord, after) && !isInWord && !endsEntity
}

// splitsCleanly reports whether two characters are whole, and neither an escape nor one glyph.
func splitsCleanly(before, after rune) bool {
	const joiner = '\u200d'
	isWhole := before != utf8.RuneError && after != utf8.RuneError
	return isWhole && before != '\\' && before != joiner && after != joiner && !unicode.IsMark(after)
}

func endsInEscapedNewline(text string) bool {
	return strings.HasSuffix(text, `\n`) && !strings.HasSuffix(text, `\\n`)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// isUnspaced reports whether r belongs to a script that puts no spaces between its words.
func isUnspaced(r rune) bool {
	const firstUnspaced = 0x0e00
	if r < firstUnspaced {
		return false
	}
	return strings.ContainsRune("。、，！？ー", r) || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}
