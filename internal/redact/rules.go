package redact

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Only gitleaks's rules are used. Its detector compiles all of them at once,
// links many more modules, and lets a comment in the text switch it off.

type rule struct {
	ID, Regex   string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist

	pattern func() *regexp.Regexp
	// spansLines means that a match can run far from its keyword.
	spansLines bool
}

// keywordReach is how far from its keyword any other rule's match can begin or end,
// whole lines aside.
const keywordReach = 128

type allowlist struct {
	RegexTarget        string
	Regexes, Stopwords []string
	// Paths limits a list to some files, which tool output does not name.
	Paths []string

	patterns func() []*regexp.Regexp
}

const (
	keyTitle = `[ A-Z0-9]* PRIVATE KEY(?: BLOCK)?-----`
	keyLine  = `[A-Za-z0-9+/=]{40,}`
	// lineBreak takes in a line number or a search hit's path.
	lineBreak = `[^\n]{0,16}\n[^\n]{0,16}?\S*?`
	keyHeader = `(?:Proc-Type|DEK-Info|Version|Comment): [^\n]*`
)

// cutKeys find a private key of which one end was not printed. The maintained rule needs both.
var cutKeys = []*rule{
	{
		ID: "private-key", Keywords: []string{"private key-----", "private key block-----"},
		Regex: `-----BEGIN` + keyTitle + `((?:` + lineBreak + keyHeader + `)*(?:` + lineBreak + `)?(?:` + lineBreak + keyLine + `)+)`,
	},
	{
		ID: "private-key", Keywords: []string{"private key-----", "private key block-----"},
		Regex: `((?:` + keyLine + lineBreak + `)+(?:` + lineBreak + `){0,2})-----END` + keyTitle,
	},
}

var builtIn = sync.OnceValue(func() []*rule {
	var set struct {
		Rules     []*rule
		Allowlist allowlist
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &set); err != nil {
		panic(fmt.Sprintf("the embedded rules do not parse: %v", err))
	}
	set.Allowlist.Paths = nil
	set.Allowlist.prepare()
	rules := slices.DeleteFunc(append(set.Rules, cutKeys...), func(r *rule) bool { return r.Regex == "" })
	for _, r := range rules {
		r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(r.Regex) })
		r.spansLines = slices.Contains(cutKeys, r) || slices.ContainsFunc([]string{`\s\S`, `(?s`, `[\r\n]`}, func(part string) bool { return strings.Contains(r.Regex, part) })
		for i, keyword := range r.Keywords {
			r.Keywords[i] = strings.ToLower(keyword)
		}
		// Whatever else is on its line, a secret is one.
		r.Allowlists = slices.DeleteFunc(r.Allowlists, func(a allowlist) bool { return len(a.Paths) > 0 || a.RegexTarget == "line" })
		for i := range r.Allowlists {
			r.Allowlists[i].prepare()
		}
		r.Allowlists = append(r.Allowlists, set.Allowlist)
	}
	return rules
})

func (a *allowlist) prepare() {
	sources := a.Regexes
	a.patterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, source := range sources {
			patterns = append(patterns, regexp.MustCompile(source))
		}
		return patterns
	})
}

func (a *allowlist) allows(match, secret string) bool {
	target, lower := secret, strings.ToLower(secret)
	if a.RegexTarget == "match" {
		target = match
	}
	return slices.ContainsFunc(a.patterns(), func(p *regexp.Regexp) bool { return p.MatchString(target) }) ||
		slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) })
}

// find appends the rule's secrets in text. lower is text with ASCII in lower case.
func (r *rule) find(found []span, text, lower string) []span {
	for _, window := range r.windows(lower) {
		part := text[window.start:window.end]
		for _, groups := range r.pattern().FindAllStringSubmatchIndex(part, -1) {
			start, end := r.secretIn(groups)
			match, secret := part[groups[0]:groups[1]], part[start:end]
			if secret != "" && (r.Entropy == 0 || entropy(secret) > r.Entropy) &&
				!slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(match, secret) }) {
				found = append(found, span{window.start + start, window.start + end, r.ID})
			}
		}
	}
	return found
}

// windows returns the parts of a text that could match: the lines around a keyword.
// Go's regexp reads a few MB a second, so the rest is not shown to it.
func (r *rule) windows(lower string) []span {
	var windows []span
	for _, keyword := range r.Keywords {
		for at := 0; ; {
			next := strings.Index(lower[at:], keyword)
			if next < 0 {
				break
			}
			if r.spansLines {
				return []span{{end: len(lower)}}
			}
			windows = append(windows, linesAround(lower, at+next))
			// Every keyword that ends before this has its reach inside the window.
			at = max(at+next+1, windows[len(windows)-1].end-keywordReach-len(keyword))
		}
	}
	if len(r.Keywords) == 0 {
		return []span{{end: len(lower)}}
	}
	return merge(windows)
}

// linesAround widens an offset by keywordReach, and then to whole lines.
func linesAround(text string, at int) span {
	start, end := max(at-keywordReach, 0), min(at+keywordReach, len(text))
	window := span{start: strings.LastIndexByte(text[:start], '\n') + 1, end: len(text)}
	if rest := strings.IndexByte(text[end:], '\n'); rest >= 0 {
		window.end = end + rest + 1
	}
	return window
}

func (r *rule) secretIn(groups []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(groups); group++ {
		if groups[2*group+1] > groups[2*group] {
			return groups[2*group], groups[2*group+1]
		}
	}
	return groups[0], groups[1]
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
