//go:build unix

// Package clienttest holds the clients in all languages to one table of scenarios, and the
// frameworks' adapters to another.
package clienttest

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// Options are those that the scenarios give a client.
type Options struct {
	Home      string `json:"home"`
	Binary    string `json:"binary"`
	TimeoutMs int64  `json:"timeoutMs"`
	Redact    bool   `json:"redact"`
	Address   string `json:"address"`
	Token     string `json:"token"`
	CA        string `json:"ca"`
}

// Timeout is TimeoutMs.
func (o Options) Timeout() time.Duration { return time.Duration(o.TimeoutMs) * time.Millisecond }

// Result is that of a call to the tool "read" with the arguments {"path": ID}.
type Result struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Op names a method of the client.
type Op string

// The methods. All but Expand are about the main context of the session "s".
const (
	// Transform passes Result, as it is made, after History. The answer has one text.
	Transform Op = "transform"
	// Restore has the texts of History with their orphans restored.
	Restore Op = "restore"
	// Rewrite passes History as a whole request, after a prompt. It has the texts to send, or is Refused.
	Rewrite Op = "rewrite"
	// Check asks about a call to "write" with the arguments {"text": Text}, and may be Refused.
	Check Op = "check"
	// Expand has the text of the marker whose id is Text, or has Failed.
	Expand Op = "expand"
)

// Request is one call of a client.
type Request struct {
	Op      Op       `json:"op"`
	Result  Result   `json:"result"`
	History []Result `json:"history"`
	Text    string   `json:"text"`
}

// Answer is what the client returned.
type Answer struct {
	Texts   []string `json:"texts"`
	Refused bool     `json:"refused"`
	// Failed means that the client said that the service was not used. Only Transform, Rewrite and Expand say.
	Failed bool `json:"failed"`
	// Fill is that of the budget.
	Fill int64 `json:"fill"`
}

// Client answers requests one at a time.
type Client func(Request) Answer

// Driver makes a new client, as a new process would.
type Driver func(*testing.T, Options) Client

// Program drives a client in another language. The program reads Options and then each
// Request as a line of JSON, and writes each Answer as one.
func Program(name string, args ...string) Driver {
	return func(t *testing.T, options Options) Client {
		command := exec.Command(name, args...)
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
		p := start(t, command)
		p.send(t, options)
		return func(request Request) (answer Answer) {
			t.Helper()
			p.send(t, request)
			p.receive(t, &answer)
			return answer
		}
	}
}
