// Package transform is the "ibid transform" command: events in, folded results out.
package transform

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/tokens"
)

// ErrBrokenLines means that some lines were reported and skipped.
var ErrBrokenLines = errors.New("some lines could not be read")

// Output shows results.
type Output interface {
	Result(event.Event, client.Reply) error
	// End is called once, after the last result.
	End() error
}

// Job is one run over one input.
type Job struct {
	Input io.Reader
	// Name is the input's file, if it has one.
	Name string
	// Session is that of events that name none.
	Session  string
	Encoding string
	Output   Output
	Warnings io.Writer

	lastWarning string
}

// Run plays the input into c, which must have ManualConfirm set, and closes c.
func (j *Job) Run(ctx context.Context, c *client.Client) (err error) {
	defer func() { j.warnOfService(c.Close()) }()
	player := replay.New(c, j.Session)
	player.ReportsUsage = true
	prefix := ""
	if j.Name != "" {
		prefix = j.Name + ": "
	}
	for e, readErr := range event.Read(j.Input) {
		var broken *event.LineError
		if errors.As(readErr, &broken) {
			terminal.Warn(j.Warnings, "%s%v", prefix, broken)
			err = ErrBrokenLines
		} else if readErr != nil {
			err = fmt.Errorf("%s%w", prefix, readErr)
		} else if err := player.Play(ctx, e, func(reply client.Reply) error { return j.deliver(e, reply) }); err != nil {
			return err
		}
	}
	if endErr := j.Output.End(); endErr != nil {
		return endErr
	}
	return err
}

func (j *Job) deliver(e event.Event, reply client.Reply) error {
	if reply.Err != nil {
		j.warnOfService(reply.Err)
		counter, err := tokens.Load(j.Encoding)
		if err != nil {
			return err
		}
		reply.TokensIn = counter.Count(reply.Text)
		reply.TokensOut = reply.TokensIn
	}
	return j.Output.Result(e, reply)
}

func (j *Job) warnOfService(err error) {
	if err != nil && err.Error() != j.lastWarning {
		j.lastWarning = err.Error()
		terminal.Warn(j.Warnings, "results are not transformed: %v", err)
	}
}
