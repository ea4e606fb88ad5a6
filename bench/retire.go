package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ibid/ibid/bench/internal/sight"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/marker"
)

// hostMayRetire is false for the logs of OpenClaw, which shows a plugin no outgoing request.
func hostMayRetire(format string) bool { return !strings.HasPrefix(format, "openclaw") }

// recordedClock tells the service the time of the latest event. Until there is one, it stands still.
type recordedClock struct{ unixMillis atomic.Int64 }

func (c *recordedClock) now() time.Time { return time.UnixMilli(max(c.unixMillis.Load(), 1)) }

func (c *recordedClock) advance(at time.Time) {
	if !at.IsZero() {
		c.unixMillis.Store(at.UnixMilli())
	}
}

// retirer replays a session as a host would that lets the service retire old results before each model call.
type retirer struct {
	*played
	player  *replay.Player
	service *pipeline.Pipeline
	clock   *recordedClock
	views   map[string]*view
	fetches int
}

// view is a context as the replay has it.
type view struct {
	sight.Sight
	// saved is how much smaller it is than the recorded one.
	saved int64
}

func newRetirer(p *played, player *replay.Player, service *pipeline.Pipeline, clock *recordedClock) *retirer {
	p.batches = map[int][]string{}
	return &retirer{played: p, player: player, service: service, clock: clock, views: map[string]*view{}}
}

func (r *retirer) playAll(ctx context.Context, events []event.Event) error {
	for _, step := range sight.Steps(events) {
		var err error
		if step.IsCall {
			err = r.call(ctx, step.Events)
		} else {
			err = r.play(ctx, step.Events...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *retirer) viewOf(context string) *view {
	if r.views[context] == nil {
		r.views[context] = &view{}
	}
	return r.views[context]
}

// play also follows what the model has in view.
func (r *retirer) play(ctx context.Context, events ...event.Event) error {
	for _, e := range events {
		r.clock.advance(e.At)
		if err := r.played.playAll(ctx, r.player, []event.Event{e}); err != nil {
			return err
		}
		seen := r.viewOf(e.Context)
		switch e.Kind {
		case event.Compaction:
			*seen = view{}
		case event.Result:
			reply := r.replies[len(r.replies)-1]
			seen.Add(string(e.Args))
			seen.Add(reply.Text)
			seen.saved -= int64(reply.TokensOut)
			if !strings.HasPrefix(e.CallID, timeline.SimulatedFetch) {
				seen.saved += int64(reply.TokensIn)
			}
		default:
			seen.Add(cmp.Or(string(e.Args), e.Text))
		}
	}
	return nil
}

// call plays one model call: its usage, if that was recorded, and all that the model wrote in it.
func (r *retirer) call(ctx context.Context, events []event.Event) error {
	first := events[0]
	target := pipeline.Target{
		Tenant: key.Tenant, Session: key.ID, Context: first.Context,
		Settings: pipeline.Settings{Profile: string(r.profile), Model: first.Usage.Model},
	}
	if err := r.retire(ctx, target); err != nil {
		return err
	}
	if err := r.fetch(ctx, first, r.viewOf(first.Context).Lacks(events)); err != nil {
		return err
	}
	if first.Kind == event.Usage {
		r.clock.advance(first.At)
		if _, err := r.service.RecordUsage(ctx, target, r.viewOf(first.Context).usageOf(first.Usage)); err != nil {
			return err
		}
	}
	return r.play(ctx, events...)
}

// usageOf is what the provider would have said of a recorded call, as far as the decision reads that.
func (v *view) usageOf(u event.Tokens) *stored.Usage {
	written := min(u.CacheWrite, 1)
	return &stored.Usage{
		InContext: true, Model: u.Model, CacheReadTokens: uint32(max(u.Input+u.CacheRead+u.CacheWrite-v.saved, 1)),
		CacheWriteTokens: uint32(written), CacheWriteHourTokens: uint32(min(u.CacheWriteHour, written)),
	}
}

// retire lets a batch go, if one is due.
func (r *retirer) retire(ctx context.Context, target pipeline.Target) error {
	if err := r.player.Flush(ctx, target.Context); err != nil {
		return err
	}
	retired, err := r.service.Retire(ctx, target, pipeline.Evidence{})
	if err != nil || retired.Batch == nil {
		return err
	}
	seen := r.viewOf(target.Context)
	seen.saved += retired.Tokens
	for i, rewrite := range retired.Batch.Rewrites {
		text := strings.Join(rewrite.Blocks, "\n")
		seen.Replace(retired.Replaced[i], text)
		if !marker.Retires(text) {
			continue
		}
		id := marker.IDs(text)[0]
		whole, _, err := r.service.Expand(ctx, key.Tenant, pipeline.Selection{ID: id, Uncharged: true})
		if err != nil {
			return err
		}
		seen.Retire(id, whole)
	}
	r.batches[len(r.events)] = seen.Texts()
	return nil
}

// fetch has the model expand these retired results in one call, before the event.
func (r *retirer) fetch(ctx context.Context, before event.Event, ids []string) error {
	var calls, results []event.Event
	for _, id := range ids {
		text, _, err := r.service.Expand(ctx, key.Tenant, pipeline.Selection{ID: id, Fence: true})
		if err != nil {
			return err
		}
		r.fetches++
		call := event.Event{
			Kind: event.Call, Context: before.Context, Tool: marker.ExpandTool,
			CallID: timeline.SimulatedFetch + strconv.Itoa(r.fetches),
		}
		call.Args, _ = json.Marshal(map[string]string{"id": id}) // a map of strings always encodes
		result := call
		result.Kind, result.Text = event.Result, text
		calls, results = append(calls, call), append(results, result)
	}
	if err := r.play(ctx, slices.Concat(calls, results)...); err != nil {
		return err
	}
	return r.player.Flush(ctx, before.Context)
}
