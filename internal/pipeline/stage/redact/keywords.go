package redact

import (
	"strings"
	"sync"
)

// keyword leads to the rule that is tried wherever it stands.
type keyword struct {
	text string
	rule *rule
}

// keywordsByStart lists the keywords of all rules by their first two bytes.
var keywordsByStart = sync.OnceValue(func() *[128][128][]keyword {
	var table [128][128][]keyword
	for _, r := range builtIn() {
		for _, text := range r.keywords {
			table[text[0]][text[1]] = append(table[text[0]][text[1]], keyword{text, r})
		}
	}
	return &table
})

// windowsOf returns the parts of a text in which each rule could match, in order and
// apart. Go's regexp reads a few MB a second, so the rest is not shown to it.
func windowsOf(text string) map[*rule][]span {
	windows := map[*rule][]span{}
	table := keywordsByStart()
	lower := lowerASCII(text)
	for at := 0; at+1 < len(lower); at++ {
		for _, k := range table[lower[at]&0x7f][lower[at+1]&0x7f] {
			if strings.HasPrefix(lower[at:], k.text) {
				reach := k.rule.reach()
				window := span{start: max(at-reach, 0), end: min(at+reach, len(text))}
				windows[k.rule] = appendWindow(windows[k.rule], window)
			}
		}
	}
	return windows
}

func appendWindow(windows []span, next span) []span {
	last := len(windows) - 1
	if last < 0 || next.start > windows[last].end {
		return append(windows, next)
	}
	windows[last].end = next.end
	return windows
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}
