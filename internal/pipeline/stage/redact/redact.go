// Package redact hides secrets in text, by their form (gitleaks's rules), their place
// (a URL, a header, a command), the name that they are given, and the user's patterns.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	ownRule = "pattern"
	// minEcho is the shortest secret that is also hidden where it stands alone, and
	// minWordEcho the shortest that is made of words.
	minEcho     = 8
	minWordEcho = 14
	// maxEchoes bounds the searches through one text.
	maxEchoes = 256
)

// Redactor is safe for concurrent use. A nil Redactor hides nothing.
type Redactor struct {
	own  []*rule
	path string
}

// New adds patterns to the built-in rules. Of a pattern with groups, only the first
// that matches is hidden.
func New(patterns ...*regexp.Regexp) *Redactor {
	r := &Redactor{}
	for _, pattern := range patterns {
		r.own = append(r.own, &rule{id: ownRule, pattern: func() *regexp.Regexp { return pattern }})
	}
	return r
}

// For returns a redactor for the text of the file at path, to which further rules may apply.
func (r *Redactor) For(path string) *Redactor {
	if r == nil {
		return nil
	}
	return &Redactor{own: r.own, path: path}
}

// Finds reports whether text holds a secret.
func (r *Redactor) Finds(text string) bool { return len(r.find(text)) > 0 }

// Text puts a placeholder for each secret. JSON stays valid, and other text keeps
// its number of lines.
func (r *Redactor) Text(text string) string { return r.Blocks([]string{text})[0] }

// Blocks is Text for the parts of one result. What gives a secret away may stand in
// another part.
func (r *Redactor) Blocks(blocks []string) []string {
	if r == nil {
		return blocks
	}
	whole := strings.Join(blocks, "\n")
	start := 0
	found := r.find(whole)
	for i := 0; i < len(blocks) && len(blocks) > 1; i++ {
		for _, s := range r.find(blocks[i]) {
			found = append(found, span{start + s.start, start + s.end, s.rule})
		}
		start += len(blocks[i]) + 1
	}
	return hideInBlocks(blocks, merge(withEchoes(whole, found)))
}

// hideInBlocks hides spans whose offsets count in the blocks joined by newlines.
func hideInBlocks(blocks []string, found []span) []string {
	start := 0
	hidden := make([]string, len(blocks))
	for i, text := range blocks {
		found = endingAfter(found, start)
		var own []span
		for j := 0; j < len(found) && found[j].start < start+len(text); j++ {
			own = append(own, span{max(found[j].start-start, 0), min(found[j].end-start, len(text)), found[j].rule})
		}
		hidden[i] = hide(text, own)
		start += len(text) + 1
	}
	return hidden
}

func hide(text string, found []span) string {
	if len(found) == 0 {
		return text
	}
	if document, ok := jsonx.Parse(text); ok && document.Standard {
		return hideInJSON(text, found)
	}
	var out strings.Builder
	at := 0
	for _, s := range found {
		out.WriteString(text[at:s.start] + s.placeholder() + strings.Repeat("\n", strings.Count(text[s.start:s.end], "\n")))
		at = s.end
	}
	return out.String() + text[at:]
}

type span struct {
	start, end int
	rule       string
}

func (s span) placeholder() string { return marker.Placeholder(s.rule) }

func (r *Redactor) find(text string) []span {
	if r == nil {
		return nil
	}
	found := r.scan(text)
	// A rule that expects a quote or a line's start does not see it behind an escape or a colour.
	if flat, offsets := flatten(text); len(flat) < len(text) {
		for _, s := range r.scan(flat) {
			found = append(found, span{offsets.raw(s.start), offsets.raw(s.end), s.rule})
		}
	}
	// A pattern such as `pin=(\S+)` also matches the placeholder that it left.
	return slices.DeleteFunc(found, func(s span) bool {
		return strings.HasPrefix(text[s.start:], marker.PlaceholderOpening) && !strings.Contains(text[s.start:s.end-1], "]")
	})
}

func (r *Redactor) scan(text string) (found []span) {
	for _, rule := range r.own {
		found = rule.find(found, text, span{end: len(text)})
	}
	windows := windowsOf(text)
	for _, rule := range builtIn() {
		if rule.path != nil && !rule.path.MatchString(r.path) {
			continue
		}
		for _, window := range windows[rule] {
			found = rule.find(found, text, window)
		}
	}
	return appendAssigned(found, text)
}

// withEchoes adds the other places that have a secret, without the words that gave it away.
func withEchoes(text string, found []span) []span {
	sought := map[string]bool{}
	for _, s := range slices.Clone(found) {
		secret := text[s.start:s.end]
		if sought[secret] || len(sought) == maxEchoes || !isDistinct(secret, s.rule) {
			continue
		}
		sought[secret] = true
		for at := 0; ; at += len(secret) {
			next := strings.Index(text[at:], secret)
			if next < 0 {
				break
			}
			at += next
			found = append(found, span{at, at + len(secret), s.rule})
		}
	}
	return found
}

// isDistinct is false of a secret that other text may have by chance, such as the
// password "postgres".
func isDistinct(secret, rule string) bool {
	isShortWord := len(secret) < minWordEcho && onlyOf(secret, isLetter) && isWords(secret)
	return len(secret) >= minEcho && (rule == ownRule || !isShortWord)
}

// merge sorts spans and joins those that overlap. A particular rule names the
// result in preference to the generic one.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		last := len(merged) - 1
		if last < 0 || s.start >= merged[last].end {
			merged = append(merged, s)
			continue
		}
		merged[last].end = max(merged[last].end, s.end)
		if strings.HasPrefix(merged[last].rule, "generic") {
			merged[last].rule = s.rule
		}
	}
	return merged
}
