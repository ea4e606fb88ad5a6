package llm

// Request is a provider's request body, as one of the wire formats has read it.
type Request struct {
	Conversation
	Body []byte
	// Strings says, for each block of each message that may change, where its JSON string
	// stands in Body.
	Strings [][]Span
	// Thoughts are the model's thinking, in order.
	Thoughts []Thought
}

// Thought is a JSON value in a body that holds a model's thinking.
type Thought struct {
	Span
	// MessagesBefore is how many messages precede it.
	MessagesBefore int
	// Without is the JSON that takes its place if it is left out. If that is empty, it goes from its list.
	Without string
}

// Span is a part of a body, by byte offsets.
type Span struct{ Start, End int }

// Usage is what a provider says that it billed for one request.
type Usage struct {
	// Input leaves out the tokens that were read from the cache or written to it.
	Input, CacheRead, CacheWrite, Output int64
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64
	// ThinkingVoided means that the provider refused or dropped thinking because what
	// came before it had changed.
	ThinkingVoided bool
}
