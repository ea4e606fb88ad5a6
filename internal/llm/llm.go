// Package llm describes a request to a model in the terms that ibid needs, whichever
// provider it is for. Each package below it reads one provider's wire format, and
// package wire chooses among them.
package llm

// Kind says who wrote a message. The numbers are those of the API's ItemKind.
type Kind int32

// The kinds of message.
const (
	Result Kind = iota + 1
	Call
	User
	Assistant
)

// Message is one text that the model reads: a tool's result, a call, or what the user or
// the model said. Thinking, images and system prompts are no messages.
type Message struct {
	Kind Kind
	// CallID, Tool and Arguments describe a call. A result that leaves Tool empty belongs to
	// the latest call before it with its id.
	CallID, Tool string
	Arguments    []byte
	// Blocks are the text blocks. A call has none, nor has a turn in which the model only thought.
	Blocks  []string
	IsError bool
	// Fixed means that the text cannot be changed. It is still a source.
	Fixed bool

	// Sent, if HasSent, is how the caller sent this message in an earlier request with the
	// same messages before it. No blocks means that it went as it is.
	Sent    []string
	HasSent bool
}

// ByModel reports whether the model wrote the message.
func (m Message) ByModel() bool { return m.Kind == Call || m.Kind == Assistant }

// MayChange reports whether ibid may ever rewrite the message.
func (m Message) MayChange() bool {
	return (m.Kind == Result || m.Kind == User) && !m.Fixed && len(m.Blocks) > 0
}

// WayBack is how a model can get a marker's text. The numbers are the API's.
type WayBack int32

// The ways back, from worst to best.
const (
	// AskAgain leaves it only to repeat the call.
	AskAgain WayBack = iota
	// Shell lets it run "ibid expand".
	Shell
	// ExpandTool means that the request offers ibid's tool.
	ExpandTool
)

// Conversation is all that one request shows a model, in order.
type Conversation struct {
	Messages []Message
	WayBack  WayBack
	// FirstVisible is the index of the first message that the model reads. The provider
	// has put a summary in the place of those before it.
	FirstVisible int
	// MayBeCleared means that the provider may clear old results without the caller seeing it.
	MayBeCleared bool
	// Partial means that the history is on the provider's server, and these messages only add to it.
	Partial bool
	// DryRun means that the request only counts tokens, so no model reads it.
	DryRun bool
	// CanRetire means that the caller applies a batch. Batch is the latest that it has sent, or nil.
	CanRetire bool
	Batch     *Batch
	// Model is empty if the request names none.
	Model string
}

// Answered is how many of the first messages the model has already had a turn after.
func (c Conversation) Answered() int {
	for i := len(c.Messages); i > 0; i-- {
		if c.Messages[i-1].ByModel() {
			return i
		}
	}
	return 0
}

// EndsWithPrompt reports whether all that the model has not answered is the user's. A user's text
// beside results does not count, since hosts add reminders of their own there.
func (c Conversation) EndsWithPrompt() bool {
	unanswered := c.Messages[c.Answered():]
	for _, m := range unanswered {
		if m.Kind != User {
			return false
		}
	}
	return len(unanswered) > 0
}

// Rewrite gives other text for one message, with as many blocks as the message has.
type Rewrite struct {
	Index int
	// Blocks is empty if the message goes as it is after all.
	Blocks []string
	// Private means that the text holds a secret or comes from a credential file, and must not be stored.
	Private bool
}
