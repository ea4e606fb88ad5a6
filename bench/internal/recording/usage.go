package recording

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// usage is a provider's count for one request, in the spelling of Anthropic's API
// or either of OpenAI's.
type usage struct {
	Input      count `json:"input_tokens"`
	Output     count `json:"output_tokens"`
	Prompt     count `json:"prompt_tokens"`
	Completion count `json:"completion_tokens"`
	// Anthropic counts these beside input_tokens. LiteLLM counts them within prompt_tokens.
	CacheRead  optionalCount `json:"cache_read_input_tokens"`
	CacheWrite optionalCount `json:"cache_creation_input_tokens"`
	Lifetimes  struct {
		Hour count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	// OpenAI and DeepSeek count these within the input.
	Cached        optionalCount `json:"cached_input_tokens"`
	Written       optionalCount `json:"cache_write_input_tokens"`
	Hits          optionalCount `json:"prompt_cache_hit_tokens"`
	InputDetails  cacheDetails  `json:"input_tokens_details"`
	PromptDetails cacheDetails  `json:"prompt_tokens_details"`
	// Iterations are the model calls that Anthropic made for the request.
	Iterations []iteration `json:"iterations"`
}

type cacheDetails struct {
	Cached  optionalCount `json:"cached_tokens"`
	Written optionalCount `json:"cache_write_tokens"`
}

type iteration struct {
	usage
	Type  string `json:"type"`
	Model string `json:"model"`
}

// count is a whole number, which some writers spell as 12.0 or "12".
type count float64

func (c *count) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return json.UnmarshalDecode(d, (*float64)(c), json.StringifyNumbers(d.PeekKind() == '"'))
}

func (c count) whole() int64 { return int64(min(max(c, 0), 1<<32)) }

// optionalCount tells a count of zero from none.
type optionalCount struct {
	n     count
	known bool
}

func (c *optionalCount) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	c.known = d.PeekKind() != 'n'
	return c.n.UnmarshalJSONFrom(d)
}

// largest chooses among the spellings of one count.
func largest(counts ...optionalCount) (most optionalCount) {
	for _, c := range counts {
		most = optionalCount{n: max(most.n, c.n), known: most.known || c.known}
	}
	return most
}

// tokensOf takes input to be the part of the prompt that was not cached.
func tokensOf(model string, input count, cacheRead, cacheWrite optionalCount, output count) event.Tokens {
	return event.Tokens{
		Input: input.whole(), CacheRead: cacheRead.n.whole(), CacheWrite: cacheWrite.n.whole(), Output: output.whole(),
		CacheUnknown: !cacheRead.known && !cacheWrite.known, Model: model,
	}
}

func (u usage) tokens(model string) event.Tokens {
	readWithin := largest(u.Cached, u.Hits, u.InputDetails.Cached, u.PromptDetails.Cached)
	writtenWithin := largest(u.Written, u.InputDetails.Written, u.PromptDetails.Written)
	read, written := largest(readWithin, u.CacheRead), largest(writtenWithin, u.CacheWrite)
	input := u.Input - readWithin.n - writtenWithin.n
	if u.Prompt > 0 {
		input = u.Prompt - read.n - written.n
	}
	tokens := tokensOf(model, input, read, written, max(u.Output, u.Completion))
	tokens.CacheWriteHour = min(u.Lifetimes.Hour.whole(), tokens.CacheWrite)
	return tokens
}

// events gives one event for each model call. The request's own counts are the sum of its
// iterations of the type "message", and leave out an advisor's and a compaction's.
func (u usage) events(model string) []event.Event {
	var own, others []event.Tokens
	for _, call := range u.Iterations {
		tokens := call.tokens(cmp.Or(call.Model, model))
		switch call.Type {
		case "message":
			own = append(own, tokens)
		case "advisor_message", "compaction":
			others = append(others, tokens)
		}
	}
	whole := u.tokens(model)
	if !addsUp(own, whole) {
		own = []event.Tokens{whole}
	}
	hourLeft := whole.CacheWriteHour
	for i := range own {
		own[i].CacheWriteHour = min(hourLeft, own[i].CacheWrite)
		hourLeft -= own[i].CacheWriteHour
	}
	events := usageEvents(own[0])
	for _, tokens := range append(own[1:], others...) {
		events = append(events, asideEvents(tokens)...)
	}
	return events
}

func addsUp(parts []event.Tokens, whole event.Tokens) bool {
	var prompt, output int64
	for _, part := range parts {
		prompt += promptOf(part)
		output += part.Output
	}
	return len(parts) > 1 && prompt == promptOf(whole) && output == whole.Output
}

func promptOf(t event.Tokens) int64 { return t.Input + t.CacheRead + t.CacheWrite }

// usageEvents gives no event for zeros, which hosts log where they had no figures.
func usageEvents(tokens event.Tokens) []event.Event {
	if promptOf(tokens)+tokens.Output == 0 {
		return nil
	}
	return []event.Event{{Kind: event.Usage, Usage: tokens}}
}

func asideEvents(tokens event.Tokens) []event.Event {
	tokens.Aside = true
	return usageEvents(tokens)
}
