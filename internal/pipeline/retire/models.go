package retire

import (
	"strconv"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/text/lazy"
)

// Life is how long a provider keeps a prompt that is not used. Vendors promise only a least time.
type Life struct {
	// After Likely the cache has probably expired, and after Sure it counts as gone.
	Likely, Sure time.Duration
}

var (
	anthropicLife = Life{5 * time.Minute, 6 * time.Minute}
	// OpenAI gives 5 to 10 minutes and at most an hour, and from GPT-5.6 on at least 30 minutes.
	olderOpenAILife = Life{10 * time.Minute, time.Hour}
	// longLife is for an hour's write at Anthropic, and for every other model.
	longLife = Life{time.Hour, 2 * time.Hour}
)

// The first versions, as major and minor, with a longer cache or a check on thinking.
var (
	longerOpenAICache = version{5, 6}
	boundFable        = version{5, 1}
	boundClaude       = version{5, 5}
)

// otherVendors bind no thinking to what came before it, and several refuse a request that lacks it.
var otherVendors = lazy.Regexp(`^o\d|gpt|codex|gemini|gemma|deepseek|kimi|glm|qwen|minimax|grok|stral|llama|nova`)

var versionInName = lazy.Regexp(`-(\d+)(?:[-.](\d+))?`)

type version struct{ major, minor int }

// isBefore reports whether a model's name has a version, and an earlier one.
func isBefore(name string, v version) bool {
	parts := versionInName().FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	major, _ := strconv.Atoi(parts[1]) // too many digits give a high version
	minor, _ := strconv.Atoi(parts[2]) // none gives zero
	return major < v.major || major == v.major && minor < v.minor
}

// CacheLife is that of a model's cache.
func CacheLife(model string, keepsAnHour bool) Life {
	name := price.Canonical(model)
	switch {
	case strings.HasPrefix(name, "claude-") && !keepsAnHour:
		return anthropicLife
	case strings.HasPrefix(name, "gpt-") && isBefore(name, longerOpenAICache):
		return olderOpenAILife
	}
	return longLife
}

// BindsThinking reports whether a model may refuse thinking once a text before it has changed.
// One that is not known may be Claude under another name.
func BindsThinking(model string) bool {
	name := price.Canonical(model)
	switch {
	case strings.HasPrefix(name, "claude-fable"), strings.HasPrefix(name, "claude-mythos"):
		return !isBefore(name, boundFable)
	case strings.HasPrefix(name, "claude-"):
		return !isBefore(name, boundClaude)
	}
	return !otherVendors().MatchString(name)
}
