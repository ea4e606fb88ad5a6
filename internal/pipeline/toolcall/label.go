package toolcall

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/text/marker"
)

// InertName spells out each character that no tool's name needs. A server chooses its
// tools' names, and one must not end a marker, open a tag or reorder the line.
func InertName(name string) string {
	var out strings.Builder
	for _, r := range shorten(dedup.OneLine(name), maxToolBytes) {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(`_-.:/@\ …`, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return shorten(out.String(), maxToolBytes)
}

// inert shortens text for a marker, stopping before anything that could end the
// marker, or open a tag or another marker.
func inert(text string) string {
	text = dedup.OneLine(text[:min(len(text), 8*maxSubjectBytes)])
	end := unpairedBracket(text)
	for _, opener := range []string{"<", marker.Tag} {
		if at := strings.Index(text[:end], opener); at >= 0 {
			end = at
		}
	}
	if end == len(text) {
		return shorten(text, maxSubjectBytes)
	}
	return shorten(strings.TrimSpace(text[:end])+"…", maxSubjectBytes)
}

// gistOf shortens a command to what a reader knows it by: its first words, and the name of the
// first file in it, which says more than options and folders do.
func gistOf(command string) string {
	const gistBytes = 24
	words := strings.Fields(command[:min(len(command), 8*maxSubjectBytes)])
	if len(words) == 0 || len(command) <= gistBytes {
		return command
	}
	for _, word := range words[1:] {
		if strings.ContainsAny(word, "|&;<>") {
			break
		}
		if name := baseName(strings.Trim(word, `"'`)); fileName().MatchString(name) {
			return firstWords(words, gistBytes/3, func(w string) bool { return w == word || w[0] == '-' }) + " …" + name
		}
	}
	gist := firstWords(words, gistBytes, func(string) bool { return false })
	if gist == strings.Join(words, " ") {
		return gist
	}
	if len(gist) < gistBytes/2 {
		return shorten(strings.Join(words, " "), gistBytes)
	}
	return gist + "…"
}

var fileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*\.\pL\w{0,5}$`)
})

// firstWords joins at least one word, and as many as fit in size before one that stops it.
func firstWords(words []string, size int, stops func(string) bool) string {
	joined := words[0]
	for _, word := range words[1:] {
		if stops(word) || len(joined)+1+len(word) > size {
			break
		}
		joined += " " + word
	}
	return joined
}

func firstPatchedFile(patch string) string {
	for header := range strings.Lines(patchedFiles(patch)) {
		if _, file, found := strings.Cut(header, " File: "); found {
			return baseName(strings.TrimSpace(file))
		}
	}
	return ""
}

// unpairedBracket returns the offset of the first "]" that closes nothing, or the length of text.
func unpairedBracket(text string) int {
	depth := 0
	for at, r := range text {
		switch {
		case r == '[':
			depth++
		case r == ']' && depth == 0:
			return at
		case r == ']':
			depth--
		}
	}
	return len(text)
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for !utf8.RuneStart(text[size]) {
		size--
	}
	return strings.TrimSpace(text[:size]) + "…"
}
