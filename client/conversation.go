package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/wire"
)

// WayBack is how a model can get a marker's text. Markers name only a way that it has.
type WayBack int

// The ways back.
const (
	// ByAskingAgain leaves the model only to repeat the call. Lean then leaves nothing out.
	ByAskingAgain WayBack = iota
	// ByShell lets it run "ibid expand".
	ByShell
	// ByExpandTool means that it has a tool named ibid_expand, which calls [Client.Expand].
	ByExpandTool
)

// Message is a result, a call, or what the user or the model said.
type Message struct {
	// Kind defaults to KindResult.
	Kind Kind
	// CallID, Tool and Arguments describe a call. A result needs only CallID, if its call is listed.
	CallID, Tool string
	Arguments    []byte
	// Blocks are the text blocks.
	Blocks  []string
	IsError bool
	// WithoutThinking is set in a returned message by the model whose turn must go without its thinking.
	WithoutThinking bool
}

// Conversation is all that one request shows a model, in order. List a turn's calls before
// their results. Always give the original texts, never the rewritten ones.
type Conversation struct {
	// Session may be empty: the conversation is then known by its first messages. Context
	// names a sub-agent.
	Session, Context string
	Messages         []Message
	WayBack          WayBack
	// MayBeCleared says that the provider may clear old results unseen.
	MayBeCleared bool
	// CanRetire says that the caller heeds [Message.WithoutThinking], or sends no thinking.
	// Without it, no old result is retired.
	CanRetire bool
}

// Request is a request to a provider, in the form of Anthropic's Messages, OpenAI's Chat
// Completions or Responses, or Gemini.
type Request struct {
	// Session and Context are as in [Conversation].
	Session, Context string
	// Path is the URL's, which tells the form. Body is not compressed.
	Path string
	Body []byte
	// Relayed says that the caller is a proxy. Results that a plugin has handled are then left alone.
	Relayed bool
}

// Outcome is what became of a whole request.
type Outcome struct {
	// Session is the one that the request was recorded under, if any.
	Session string
	// TokensIn and TokensOut count the texts that this request decided, without ibid and with it.
	TokensIn, TokensOut int
	Budget              Budget
	// ChangedHistory means that a text goes otherwise than before, although the caller changed
	// nothing before it. Only redaction and damage to the store cause that.
	ChangedHistory bool
	// Err says why the service did not decide. What was sent before still goes as it did, and
	// new results go whole.
	Err error
	// Withheld means that redaction is on and could not be done, or that there is a BlockReason.
	// Do not send the request.
	Withheld bool
	// BlockReason tells the user that the request begins a turn while a budget is passed.
	BlockReason string

	// These describe a provider's request, for the report of its usage.
	model    string
	messages int
	relayed  bool
}

// TransformConversation returns the messages to send, which are nil if the outcome is Withheld.
// If the caller's messages extend those of an earlier call, so do these.
func (c *Client) TransformConversation(ctx context.Context, conversation Conversation) ([]Message, Outcome) {
	whole := llm.Conversation{
		WayBack: llm.WayBack(conversation.WayBack), MayBeCleared: conversation.MayBeCleared,
		CanRetire: conversation.CanRetire,
	}
	for _, m := range conversation.Messages {
		whole.Messages = append(whole.Messages, llm.Message{
			Kind: llm.Kind(cmp.Or(m.Kind, KindResult)), CallID: m.CallID, Tool: m.Tool, Arguments: m.Arguments,
			Blocks: m.Blocks, IsError: m.IsError,
		})
	}
	how, outcome := c.rewrite(ctx, Request{Session: conversation.Session, Context: conversation.Context}, whole)
	if outcome.Withheld {
		return nil, outcome
	}
	messages := slices.Clone(conversation.Messages)
	for _, rewrite := range how.batch.Over(how.rewrites) {
		messages[rewrite.Index].Blocks = slices.Clone(rewrite.Blocks)
	}
	for i, m := range whole.Messages {
		messages[i].WithoutThinking = m.ByModel() && how.batch.Voids(i)
	}
	return messages, outcome
}

// TransformRequest is [Client.TransformConversation] for a provider's request. It returns
// the body to send, in which only the texts of results have changed, and any thinking that retiring
// them has voided. A request that it does not understand stays as it is, or under redaction is withheld.
func (c *Client) TransformRequest(ctx context.Context, request Request) ([]byte, Outcome) {
	parsed, err := wire.Parse(request.Path, request.Body)
	if err != nil {
		outcome := Outcome{Err: fmt.Errorf("read the request: %w", err), Withheld: c.redactsNow(ctx)}
		if outcome.Withheld {
			return nil, outcome
		}
		return request.Body, outcome
	}
	parsed.CanRetire = true
	how, outcome := c.rewrite(ctx, request, parsed.Conversation)
	outcome.model = parsed.Model
	outcome.messages = len(parsed.Messages)
	if outcome.Withheld {
		return nil, outcome
	}
	if body := parsed.Splice(how.rewrites, how.batch); body != nil {
		return body, outcome
	}
	return request.Body, outcome
}

// redactsNow asks the service, which this client may not have heard from since its config changed.
func (c *Client) redactsNow(ctx context.Context) bool {
	c.rewrite(ctx, Request{}, llm.Conversation{})
	return c.failsClosed()
}
