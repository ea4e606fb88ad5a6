package price

import (
	"regexp"
	"strings"
	"sync"
)

// decorations are what gateways and clouds put around a vendor's name for a model, and the
// endings that name a snapshot of it. A version is none of these, so a new model stays unknown.
var decorations = sync.OnceValue(func() *regexp.Regexp {
	const (
		before = `^(?:.*/)?(?:(?:[a-z-]+\.)?anthropic\.)?`
		after  = `(?:[-@]20\d{6}|-20\d\d-\d\d-\d\d|-latest|-preview(?:-\d\d-\d+)?|-v\d+(?::\d+)?|-00\d|\[1m\])+$`
	)
	return regexp.MustCompile(before + "|" + after)
})

// Canonical returns the vendor's own name for a model, without a snapshot's date:
// "us.anthropic.claude-opus-4-5-20251101-v1:0" is "claude-opus-4-5".
func Canonical(model string) string {
	name := decorations().ReplaceAllString(strings.ToLower(strings.TrimSpace(model)), "")
	if strings.HasPrefix(name, "claude-") {
		// Gateways write Anthropic's versions with a dot.
		return strings.ReplaceAll(name, ".", "-")
	}
	return name
}
