// Package command runs the user's own stage: a program that gets an event as
// JSON on its standard input, and answers with a change or with nothing.
//
// It uses encoding/json, since users' programs rely on how that writes and reads: bytes
// that are not UTF-8 are replaced, and an answer's names match in any case.
package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
)

// pipeGrace is how long a child of the command may keep its output open.
const pipeGrace = 100 * time.Millisecond

// Event is what the command reads.
type Event struct {
	Event   config.Event    `json:"event"`
	Host    string          `json:"host,omitempty"`
	Session string          `json:"session"`
	Context string          `json:"context,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	CallID  string          `json:"call_id,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Text    *string         `json:"text,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
	// Budget describes the limit that has changed its state.
	Budget any `json:"budget,omitempty"`
}

// Answer is what the command writes. The zero Answer changes nothing.
type Answer struct {
	Text    *string         `json:"text"`
	IsError *bool           `json:"is_error"`
	Args    json.RawMessage `json:"args"`
	Tool    string          `json:"tool"`
	Block   string          `json:"block"`
}

// Wants reports whether there is a command for this kind of event.
func Wants(command config.Command, event config.Event) bool {
	return len(command.Run) > 0 && slices.Contains(command.Events, event)
}

// Ask fails open: a command that fails, is late or answers nonsense is logged and
// changes nothing.
func Ask(ctx context.Context, command config.Command, event Event) Answer {
	if !Wants(command, event.Event) {
		return Answer{}
	}
	answer, err := Run(ctx, command, event)
	if err != nil {
		slog.Warn("the user's command was passed over", "event", event.Event, "cause", err)
	}
	return answer
}

// Run is Ask with the cause of a failure. The cause never quotes the command's
// output, which may hold tool text.
func Run(ctx context.Context, command config.Command, event Event) (Answer, error) {
	if len(event.Args) > 0 && !json.Valid(event.Args) {
		event.Args, _ = json.Marshal(string(event.Args)) // a string always encodes
	}
	input, err := json.Marshal(event)
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, command.Timeout.Duration)
	defer cancel()
	var output boundedBuffer
	process := exec.CommandContext(ctx, command.Run[0], command.Run[1:]...)
	process.Stdin = bytes.NewReader(append(input, '\n'))
	process.Stdout = &output
	process.WaitDelay = pipeGrace
	endsWithItsChildren(process)
	err = process.Run()
	if ctx.Err() != nil {
		return Answer{}, fmt.Errorf("it did not answer within %v", command.Timeout)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return Answer{}, err
	}
	return parseAnswer(output.data)
}

func parseAnswer(output []byte) (Answer, error) {
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	if len(output) == 0 {
		return Answer{}, nil
	}
	var answer Answer
	if json.Unmarshal(output, &answer) != nil {
		return Answer{}, errors.New(`its answer is not one JSON object with "text", "is_error", "args", "tool" or "block"`)
	}
	if string(answer.Args) == "null" {
		answer.Args = nil
	}
	if len(answer.Args) > 0 && answer.Args[0] != '{' {
		return Answer{}, errors.New(`its "args" is not a JSON object`)
	}
	return answer, nil
}

type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > ibidv1.MaxResultBytes {
		return 0, errors.New("its answer is too long")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
