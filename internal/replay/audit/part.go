package audit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

// wholeEscape ends in a letter or a digit that belongs to no word.
var wholeEscape = lazy.Regexp(`\\(?:[bfnrt]|u[[:xdigit:]]{4})$`)

// unspaced are the scripts in which a word may end at any character.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Lm,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// isPartOfALine reports whether text shares a line with what is before or after it,
// and runs from one word's edge to another's.
func isPartOfALine(before, text, after string) bool {
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	if startsLine && beginsWithLineEnd(after) {
		return false
	}
	return isWordEdge(before, text) && isWordEdge(text, after)
}

func beginsWithLineEnd(text string) bool { return text == "" || text[0] == '\n' || text[0] == '\r' }

// isWordEdge reports whether a cut between two texts leaves every word, escape and character whole.
func isWordEdge(left, right string) bool {
	const longestEscape = len(`\u0000`)
	if left == "" || strings.HasSuffix(left, "\n") || beginsWithLineEnd(right) {
		return true
	}
	backslashes := len(left) - len(strings.TrimRight(left, `\`))
	if backslashes%2 == 1 || splitsCharacter(left, right) {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return !isInWord(last) || !isInWord(first) || wholeEscape().MatchString(left[max(len(left)-longestEscape, 0):])
}

// splitsCharacter is false for a stray byte, which belongs to no character before it.
func splitsCharacter(left, right string) bool {
	next := right[:min(len(right), utf8.UTFMax)]
	for back := 1; back <= min(len(left), utf8.UTFMax-1); back++ {
		if _, size := utf8.DecodeRuneInString(left[len(left)-back:] + next); size > back {
			return true
		}
	}
	return false
}

func isInWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unspaced...)
}

// hasPart reports whether a view holds text as lines, or byte for byte at any depth of escaping.
func hasPart(views []string, text string) bool {
	decoded := text
	for range maxEscapes + 1 {
		if slices.ContainsFunc(views, func(view string) bool { return strings.Contains(view, decoded) }) {
			return true
		}
		if strings.Contains(decoded, "\n") || !strings.Contains(decoded, `\`) {
			break
		}
		decoded, _ = jsonx.Decode(decoded)
	}
	return has(views, text)
}
