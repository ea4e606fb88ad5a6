package marker

import (
	"regexp"
	"strings"
	"sync"
)

// PlaceholderOpening begins every placeholder.
const PlaceholderOpening = Opening + "redacted: "

// Placeholder returns what stands for a secret that this rule found.
func Placeholder(rule string) string { return PlaceholderOpening + rule + "]" }

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(regexp.QuoteMeta(PlaceholderOpening) + `[\w-]+\]`)
})

// HoldsPlaceholder reports whether text has what stands for a secret.
func HoldsPlaceholder(text string) bool {
	return strings.Contains(text, PlaceholderOpening) && placeholder().MatchString(text)
}
