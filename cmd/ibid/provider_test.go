package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/ibid/ibid/tokens"
)

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  string          `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type modelRequest struct {
	Model    string            `json:"model"`
	System   string            `json:"system"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []message         `json:"messages"`
}

type modelUsage struct {
	Read   int `json:"cache_read_input_tokens"`
	Write  int `json:"cache_creation_input_tokens"`
	Output int `json:"output_tokens"`
}

type modelReply struct {
	Content []block    `json:"content"`
	Usage   modelUsage `json:"usage"`
}

// billingProvider speaks Anthropic's Messages with no code of ibid's but the vocabulary. It caches the fixed prefix and
// each whole prompt for five minutes, bills at 0.3, 3.75 and 15, and refuses thinking whose prefix has changed.
type billingProvider struct {
	now    func() time.Time
	answer func(modelRequest) []block

	mu             sync.Mutex
	lastUsed       map[string]time.Time
	billed         float64
	calls, refused int
}

func countTokens(text string) int {
	counter, _ := tokens.Load(tokens.Default)
	return counter.Count(text)
}

func (b block) tokens() int {
	const framing = 3
	return framing + countTokens(b.Text+b.Thinking+string(b.Input)+b.Content)
}

func (p *billingProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var request modelRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	prefix, size := "", 0
	var usage modelUsage
	extend := func(text string, tokens int) {
		prefix, size = fmt.Sprintf("%x", sha256.Sum256([]byte(prefix+text))), size+tokens
		if used, found := p.lastUsed[prefix]; found && p.now().Sub(used) <= 5*time.Minute {
			usage.Read = size
		}
	}
	for _, tool := range request.Tools {
		extend(string(tool), countTokens(string(tool)))
	}
	extend(request.System, countTokens(request.System))
	fixed := prefix
	for i, m := range request.Messages {
		for _, b := range m.Content {
			if b.Type == "thinking" && b.Signature != prefix {
				p.refused++
				http.Error(w, fmt.Sprintf("messages.%d: the block is bound to a different conversation", i), http.StatusBadRequest)
				return
			}
			extend(fmt.Sprint(b), b.tokens())
		}
	}
	p.lastUsed[fixed], p.lastUsed[prefix] = p.now(), p.now()

	reply := modelReply{Content: append([]block{{Type: "thinking", Thinking: "Next step.", Signature: prefix}}, p.answer(request)...)}
	usage.Write = size - usage.Read
	for _, b := range reply.Content {
		usage.Output += b.tokens()
	}
	reply.Usage = usage
	p.calls++
	p.billed += (0.3*float64(usage.Read) + 3.75*float64(usage.Write) + 15*float64(usage.Output)) / 1e6
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
}
