package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/internal/pipeline/stage/redact"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/page"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

// noDeadline keeps a busy machine from changing the figures.
const noDeadline = 24 * time.Hour

// key stands for any session's id, since each has a store to itself.
var key = store.Session{Tenant: store.DefaultTenant, ID: "replay"}

// played is one session after a replay under one profile.
type played struct {
	setup
	// filters means that the profile, or one that a rule names, does more than fold.
	filters bool
	// redactor is nil unless redaction is on.
	redactor *redact.Redactor
	events   []event.Event
	// replies has those of the results among events, in order.
	replies    []client.Reply
	store      store.Store
	source     *timeline.Source
	references []store.Reference
	// batches has all that a context was sent once a batch had gone, by the index of the event that follows it.
	batches map[int][]string
}

func (r *run) replaySession(ctx context.Context, origin report.Origin, events []event.Event) (*outcome, error) {
	part := r.newOutcome()
	if !slices.ContainsFunc(events, func(e event.Event) bool { return r.settings.Window.Has(e.At) }) {
		if !slices.ContainsFunc(events, func(e event.Event) bool { return !e.At.IsZero() }) {
			part.skip(origin.File, "it records no times, so it cannot be placed between two dates")
		}
		return part, nil
	}
	for i, setup := range r.setups {
		p, err := r.play(ctx, setup, origin.Format, events)
		if err != nil {
			return nil, err
		}
		summary, shown := report.OfSession(p.source, origin, r.settings)
		if summary.Sessions == 0 {
			break
		}
		part.Comparison[firstProfile+i].AddSession(origin.Format, report.TotalsOf(shown, r.settings))
		originals := p.audit(origin.File, part)
		if setup != setupOf(r.inert) {
			continue
		}
		part.Merge(summary)
		for at, method := range []timeline.Method{nothing: timeline.Nothing, wholeResults: timeline.WholeResults} {
			part.Comparison[at].AddSession(origin.Format, report.TotalsOf(p.source.Build(method, 0), r.settings))
		}
		p.noteFailures(origin.File, part)
		if r.html {
			err := part.page.Add(ctx, page.Session{
				Summary: summary.BySession[0], Timeline: shown, Store: p.store, Key: key, References: p.references,
				ContextLimit: int64(r.settings.Budget.ContextTokens), Originals: originals,
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return part, nil
}

func (r *run) play(ctx context.Context, s setup, format string, events []event.Event) (*played, error) {
	p := &played{setup: s, store: memstore.New(), redactor: r.inert.Redactor(false)}
	p.filters = s.profile != config.Exact && s.profile != config.Observe ||
		slices.ContainsFunc(r.inert.Rules, func(rule config.Rule) bool { return rule.Profile != "" })
	inert := *r.inert
	inert.Retire = s.retire
	clock := &recordedClock{}
	service := pipeline.New(p.store, clock.now, func() *config.Config { return &inert })
	c, err := client.New(client.Options{
		Conn:    rpc.Conn{Service: rpc.Service{Pipeline: service}},
		Profile: string(s.profile), Timeout: noDeadline, ManualConfirm: true,
	})
	if err != nil {
		return nil, err
	}
	player := replay.New(c, key.ID)
	if s.retire && hostMayRetire(format) {
		err = newRetirer(p, player, service, clock).playAll(ctx, events)
	} else {
		err = p.playAll(ctx, player, events)
	}
	if err != nil {
		return nil, err
	}
	// This confirms the last replies. If it fails, the report counts them as unconfirmed.
	_ = c.Close()
	archive, err := p.store.Read(ctx, key)
	if err != nil && !errors.Is(err, store.ErrMissing) {
		return nil, err
	}
	p.source, err = timeline.Parse(events[0].Session, archive)
	if err != nil {
		return nil, err
	}
	p.addWhatWasRecorded()
	p.references = archive.References
	return p, nil
}

func (p *played) playAll(ctx context.Context, player *replay.Player, events []event.Event) error {
	p.events = slices.Grow(p.events, len(events))
	for _, e := range events {
		e.Session = key.ID
		p.events = append(p.events, e)
		err := player.Play(ctx, e, func(reply client.Reply) error {
			p.replies = append(p.replies, reply)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// steps yields each event, and for a result its reply.
func (p *played) steps(yield func(event.Event, client.Reply) bool) {
	replies := p.replies
	for _, e := range p.events {
		var reply client.Reply
		if e.Kind == event.Result {
			reply, replies = replies[0], replies[1:]
		}
		if !yield(e, reply) {
			return
		}
	}
}

func (p *played) noteFailures(path string, part *outcome) {
	for e, reply := range p.steps {
		if reply.Err != nil {
			part.skip(path, fmt.Sprintf("result %q: %v", e.CallID, reply.Err))
			part.Broken = true
		}
	}
}
