package recording

import (
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/lazy"
)

// resultField matches the JSON around a tool's result in the formats that are known, and in their
// neighbours. Inside a string the quotes would be escaped, so talk about results does not match.
var resultField = lazy.Regexp(`"(?:(?:type|role)"\s*:\s*"(?:tool|tool[-_]?[rR]esult|\w+_call_output)"|` +
	`(?:toolResult|functionResponse|function_response)"\s*:\s*\{)`)

// ResultCheck notices a file that holds results in a form that its reader does not know.
type ResultCheck struct {
	found bool
	// answered means that the conversation went on after a call, so that something must have answered it.
	answered bool
}

// Add takes the events of the file's next session.
func (c *ResultCheck) Add(events []event.Event) {
	called := map[string]bool{}
	for _, e := range events {
		c.found = c.found || e.Kind == event.Result
		c.answered = c.answered || called[e.Context] && (e.Kind == event.User || e.Kind == event.Usage && !e.Usage.Aside)
		called[e.Context] = called[e.Context] || e.Kind == event.Call
	}
}

// Missed reports whether f gave no result, although it seems to hold some.
func (c *ResultCheck) Missed(f *File) bool {
	// An event file means what it says.
	if c.found || f.Format == "events" {
		return false
	}
	// A Codex thread may hold only its parent's results, and its reader names any that it does not know.
	if c.answered || f.database != nil || f.Format == "codex" {
		return c.answered
	}
	for record, err := range jsonl.Read(f.fromStart()) {
		if err == nil && resultField().Match(record.Data) {
			return true
		}
	}
	return false
}
