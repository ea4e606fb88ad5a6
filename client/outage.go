package client

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/text/constants"
)

// noteMiss counts a call that got no answer, for "ibid status".
func (c *Client) noteMiss(err error) {
	cause := missed.Refused
	switch {
	case c.home == "" || errors.Is(err, context.Canceled):
		return
	case errors.Is(err, ErrUnavailable):
		cause = missed.Unavailable
	case errors.Is(err, context.DeadlineExceeded):
		cause = missed.Timeout
	}
	missed.Note(c.home, c.settings.GetHost(), cause)
}

// wantsRedaction takes a mistyped value for a yes.
func wantsRedaction(value string) bool {
	return !slices.Contains([]string{"", "false", "0", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

// noteRedacting tells other processes whether redaction is on, since a shared service cannot write that here.
// It does its best: if the disk refuses, this process still knows.
func (c *Client) noteRedacting(on bool) {
	c.redacting.Store(on)
	if c.home == "" {
		return
	}
	switch _, err := os.Stat(c.home.FailClosed()); {
	case !on && err == nil:
		_ = os.Remove(c.home.FailClosed())
	case on && err != nil && c.home.Create() == nil:
		_ = os.WriteFile(c.home.FailClosed(), nil, 0o600)
	}
}

// failsClosed reports whether redaction is on, as far as can be told without the service.
func (c *Client) failsClosed() bool {
	if on := c.settings.GetRedact() || c.redacting.Load(); on || c.home == "" {
		return on
	}
	_, err := os.Stat(c.home.FailClosed())
	return err == nil
}

func (r *Reply) withhold() {
	r.Blocks = slices.Repeat([]string{constants.WithheldBlock}, len(r.Blocks))
	r.Blocks[0] = constants.WithheldNotice
	r.Text = strings.Join(r.Blocks, "\n")
	r.Withheld = true
	r.Redacted = true
}
