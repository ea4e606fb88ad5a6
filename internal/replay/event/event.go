// Package event defines the events of a recorded session and reads event files.
package event

import "time"

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	Call       Kind = "call"
	Result     Kind = "result"
	User       Kind = "user"
	Assistant  Kind = "assistant"
	Compaction Kind = "compaction"
	// Usage stands for one model call, and comes before that call's text and tool calls.
	Usage Kind = "usage"
)

// MainContext is the context of a session's main thread.
const MainContext = "main"

// Event is one step of a session, as one of its contexts saw it.
type Event struct {
	Kind Kind
	// Session is empty if the recording names none.
	Session string
	Context string
	CallID  string
	Tool    string
	// Args is the call's arguments as JSON, or empty.
	Args    []byte
	Text    string
	IsError bool
	// Literal is Text as an event file spelled it, without the quotes. It keeps
	// what a Go string cannot, such as half of a surrogate pair. Other formats
	// leave it empty.
	Literal string
	// CannotReplace marks a result that its host would not let a plugin replace.
	CannotReplace bool
	// Usage is set in an event of that kind.
	Usage Tokens
	// At is zero if the recording does not say when.
	At time.Time
	// Project is the folder that the host worked in, and Version the host's. A session takes the first of each.
	Project, Version string
	// ReplyID is the provider's id for the reply that a Usage event counts, if that was recorded.
	ReplyID string
	// SpawnedBy is the session that started this one as its sub-agent, if it has a Session of its own.
	SpawnedBy string
	// Forked means that the session says that it began with a copy of another's history.
	Forked bool
}

// Tokens is what a provider counted for one model call. The whole prompt is
// Input + CacheRead + CacheWrite, whatever the provider's own convention.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64
	// CacheUnknown means that the recording has no field for cached tokens, so that all are in Input.
	CacheUnknown bool
	// Aside marks a call that is no turn of its context, such as an advisor's or a summary's.
	Aside bool
	// Model is empty if the recording names none.
	Model string
}
