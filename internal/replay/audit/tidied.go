package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

// lastLines is how many lines end a failure as they did, blank ones aside.
const lastLines = 3

var (
	terminalCode = lazy.Regexp(`\x1b\[[0-9;?]*[@-~]`)
	// share is in every frame of a progress bar.
	share = lazy.Regexp(`\d ?%|\d/\d`)
	// scaffolding is what a browser or a dispatching tool puts around the content.
	scaffolding = lazy.Regexp(`(uid=\S* )?(Layout[A-Za-z]+|StaticText|InlineTextBox|generic|text)` +
		`|uid=\S*|"details"` +
		`|"stealth_\w+":\s*("[^"]*"|\[[^\]]*\]|\w+)`)
	// ownWords are those that tidy writes itself.
	ownWords = lazy.Regexp(`\[the line above appears \d+ times in a row\]|\(same as the text above\)|\btext\b`)
)

// Tidied says why tidied cannot be original less its noise: a word is gone, a word
// is new, or a failure ends otherwise. It knows none of the rules that tidy acts by.
func Tidied(original, tidied string, failed bool) error {
	if original == tidied {
		return nil
	}
	if failed && !slices.Equal(tail(original), tail(tidied)) {
		return errors.New("tidy changed the last lines of a failure")
	}
	before, after := decoded(original), decoded(tidied)
	content := before
	if !failed {
		content = withoutFrames(before)
	}
	if word, ok := firstMissing(scaffolding().ReplaceAllString(content, " "), after, before); ok {
		return fmt.Errorf("tidy lost the word %.40q", word)
	}
	if word, ok := firstMissing(ownWords().ReplaceAllString(after, " "), before, after); ok {
		return fmt.Errorf("tidy made up the word %.40q", word)
	}
	return nil
}

func tail(text string) []string {
	lines := strings.Split(text, "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(0, len(lines)-lastLines):]
}

// decoded undoes JSON's escapes. A terminal's code parts the text on its two sides.
func decoded(text string) string {
	for range maxEscapes + 1 {
		text = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r").Replace(text)
		text, _ = jsonx.Decode(terminalCode().ReplaceAllString(text, " "))
	}
	return text
}

// withoutFrames drops each share of progress that a carriage return goes back over.
func withoutFrames(text string) string {
	parts := strings.Split(text, "\r")
	for i, part := range parts[:len(parts)-1] {
		start := strings.LastIndexByte(part, '\n') + 1
		if !strings.HasPrefix(parts[i+1], "\n") && share().MatchString(part[start:]) {
			parts[i] = part[:start]
		}
	}
	return strings.Join(parts, "\r")
}

// firstMissing returns a word of part that other lacks. Only a word of whole counts,
// and no piece of one that was left when part was cut from it.
func firstMissing(part, other, whole string) (string, bool) {
	inOther, inWhole := wordsIn(other), wordsIn(whole)
	for word := range strings.FieldsFuncSeq(part, partsWords) {
		if inWhole[word] && !inOther[word] {
			return word, true
		}
	}
	return "", false
}

func wordsIn(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, partsWords) {
		words[word] = true
	}
	return words
}

func partsWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
