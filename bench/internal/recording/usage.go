package recording

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// usage is a provider's count for one call, in the spelling of Anthropic's API
// or either of OpenAI's.
type usage struct {
	Input      count `json:"input_tokens"`
	Output     count `json:"output_tokens"`
	Prompt     count `json:"prompt_tokens"`
	Completion count `json:"completion_tokens"`
	// Anthropic counts these beside input_tokens. LiteLLM counts them within prompt_tokens.
	CacheRead  count `json:"cache_read_input_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
	// OpenAI counts these within the input.
	Cached        count        `json:"cached_input_tokens"`
	InputDetails  cachedTokens `json:"input_tokens_details"`
	PromptDetails cachedTokens `json:"prompt_tokens_details"`
}

type cachedTokens struct {
	Cached count `json:"cached_tokens"`
}

// count is a whole number, which some writers spell as 12.0 or "12".
type count float64

func (c *count) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return json.UnmarshalDecode(d, (*float64)(c), json.StringifyNumbers(d.PeekKind() == '"'))
}

func (c count) whole() int64 { return int64(min(max(c, 0), 1<<32)) }

func (u usage) events(model string) []event.Event {
	within := max(u.Cached, u.InputDetails.Cached, u.PromptDetails.Cached)
	read, input := max(within, u.CacheRead), u.Input-within
	if u.Prompt > 0 {
		input = u.Prompt - read - u.CacheWrite
	}
	return usageEvents(model, input, read, u.CacheWrite, max(u.Output, u.Completion))
}

// usageEvents gives no event for zeros, which hosts log where they had no figures.
func usageEvents(model string, input, cacheRead, cacheWrite, output count) []event.Event {
	tokens := event.Tokens{
		Input: input.whole(), CacheRead: cacheRead.whole(), CacheWrite: cacheWrite.whole(), Output: output.whole(),
	}
	if tokens == (event.Tokens{}) {
		return nil
	}
	tokens.Model = model
	return []event.Event{{Kind: event.Usage, Usage: tokens}}
}
