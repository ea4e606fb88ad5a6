package redact

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
)

const (
	// keywordReach is how far from its match a rule's keyword may stand.
	keywordReach = 128
	// longestMatch is taken for a pattern that sets no bound. The largest keys fit in it.
	longestMatch = 16 << 10
)

// rule is a pattern that is tried near its keywords, or everywhere if it has none.
type rule struct {
	id string
	// keywords are ASCII in lower case, of two bytes or more.
	keywords []string
	// group holds the secret. Zero means the first that matched, or else the whole match.
	group int
	// accepts, if set, has the last word on a secret.
	accepts func(secret string) bool
	// within, if set, finds the secrets in the group's text.
	within func(text string) []span
	// path, if set, limits the rule to the text of some files.
	path *regexp.Regexp

	pattern func() *regexp.Regexp
	reach   func() int
}

// matching sets the pattern, which is compiled only if a keyword is ever seen.
func (r rule) matching(source string) *rule {
	r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	r.reach = sync.OnceValue(func() int {
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			panic(err)
		}
		return longest(tree) + keywordReach
	})
	return &r
}

var builtIn = sync.OnceValue(func() []*rule { return slices.Concat(vendorRules(), placeRules()) })

// longest is the most characters that a pattern can match, up to longestMatch.
func longest(tree *syntax.Regexp) (length int) {
	for _, part := range tree.Sub {
		if tree.Op == syntax.OpAlternate {
			length = max(length, longest(part))
		} else {
			length += longest(part)
		}
	}
	switch {
	case tree.Op == syntax.OpLiteral:
		length = len(tree.Rune)
	case tree.Op == syntax.OpCharClass || tree.Op == syntax.OpAnyChar || tree.Op == syntax.OpAnyCharNotNL:
		length = 1
	case tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat && tree.Max < 0:
		length = longestMatch
	case tree.Op == syntax.OpRepeat:
		length *= tree.Max
	}
	return min(length, longestMatch)
}

// find appends the rule's secrets in one window of text.
func (r *rule) find(found []span, text string, window span) []span {
	part := text[window.start:window.end]
	for _, groups := range r.pattern().FindAllStringSubmatchIndex(part, -1) {
		start, end := r.secretIn(groups)
		secret := span{window.start + start, window.start + end, r.id}
		// A window's edge would pass for the start or the end of a word.
		cutBefore := start == 0 && window.start > 0
		cutAfter := end == len(part) && window.end < len(text)
		switch {
		case start == end || (cutBefore || cutAfter) && end-start < longestMatch:
		case r.within != nil:
			found = appendShifted(found, r.within(part[start:end]), secret.start, r.id)
		case r.accepts == nil || r.accepts(part[start:end]):
			found = append(found, secret)
		}
	}
	return found
}

func appendShifted(found, inner []span, by int, id string) []span {
	for _, s := range inner {
		found = append(found, span{s.start + by, s.end + by, id})
	}
	return found
}

func (r *rule) secretIn(groups []int) (start, end int) {
	for group := max(r.group, 1); 2*group < len(groups); group++ {
		if groups[2*group+1] > groups[2*group] {
			return groups[2*group], groups[2*group+1]
		}
	}
	return groups[0], groups[1]
}
