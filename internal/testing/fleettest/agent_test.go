//go:build fleet

package fleettest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/audit"
	"github.com/ibid/ibid/internal/replay/event"
)

// generate edits and reads a few files, so that a compaction which the store missed
// would soon give a wrong reference.
func generate(seed uint64, results int) iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		line := func() string {
			return fmt.Sprintf("total%d := measure(part%d, %d)", random.IntN(1e6), random.IntN(1e6), random.IntN(1e3))
		}
		var files [3][40]string
		for f := range files {
			for i := range files[f] {
				files[f][i] = line()
			}
		}
		for i := range results {
			if i > 0 && i%7 == 0 && !yield(event.Event{Kind: event.Compaction, Context: event.MainContext}) {
				return
			}
			f := random.IntN(len(files))
			files[f][random.IntN(len(files[f]))] = line()
			if !yield(event.Event{
				Kind: event.Result, Context: event.MainContext, CallID: fmt.Sprint("call", i), Tool: "read",
				Args: fmt.Appendf(nil, `{"path":"v%d/file%d.go"}`, i, f), Text: strings.Join(files[f][:], "\n") + "\n",
			}) {
				return
			}
		}
	}
}

// agent plays one session, and audits each reply against what it has been shown.
type agent struct {
	player  *replay.Player
	session string
	shown   map[string]*audit.Context
	replies []client.Reply
}

func newAgent(c *client.Client, session string) *agent {
	return &agent{player: replay.New(c, session), session: session, shown: map[string]*audit.Context{}}
}

func (a *agent) play(ctx context.Context, e event.Event) error {
	if e.Session = a.session; a.shown[e.Context] == nil || e.Kind == event.Compaction {
		a.shown[e.Context] = &audit.Context{}
	}
	shown := a.shown[e.Context]
	shown.Show(string(e.Args))
	if e.Kind != event.Result {
		shown.Show(e.Text)
	}
	return a.player.Play(ctx, e, func(reply client.Reply) error {
		defer shown.Show(reply.Text)
		a.replies = append(a.replies, reply)
		want := e.Text
		for _, stage := range reply.Stages {
			if stage.Name != "dedup" {
				want = reply.Unfolded()
			}
		}
		if err := shown.Check(want, reply); err != nil {
			return fmt.Errorf("session %s, result %s: %w", a.session, e.CallID, err)
		}
		return nil
	})
}

// playAll expects the service to answer every call.
func (a *agent) playAll(ctx context.Context, events []event.Event) error {
	for _, e := range events {
		if err := a.play(ctx, e); err != nil {
			return err
		}
	}
	for _, reply := range a.replies {
		if reply.Err != nil {
			return fmt.Errorf("session %s: %w", a.session, reply.Err)
		}
	}
	return nil
}

func (a *agent) references() (all []client.Reference) {
	for _, reply := range a.replies {
		all = append(all, reply.References...)
	}
	return all
}

func wantExpansions(t *testing.T, c *client.Client, references []client.Reference) {
	t.Helper()
	if len(references) == 0 {
		t.Error("there is no marker to expand")
	}
	for _, r := range references {
		got, err := c.Expand(t.Context(), r.ID, client.Selection{})
		// Inside JSON, the reference is still escaped.
		same := false
		for escapes := range 4 {
			same = same || got.Text == dedup.Unescape(r.Text, escapes)
		}
		if err != nil || !same {
			t.Errorf("marker %s gave %.60q, want %.60q: %v", r.ID, got.Text, r.Text, err)
			return
		}
	}
}

func wantUnknown(t *testing.T, c *client.Client, references []client.Reference) {
	t.Helper()
	for _, r := range references {
		if _, err := c.Expand(t.Context(), r.ID, client.Selection{}); !errors.Is(err, client.ErrUnknownID) {
			t.Fatalf("marker %s: got %v, want an unknown id", r.ID, err)
		}
	}
}
