// Package replay plays recorded events through the client, as a host would.
package replay

import (
	"cmp"
	"context"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay/event"
)

// A recording may go a long way between results, so evidence is sent at these sizes.
const (
	flushBytes = 1 << 20
	flushItems = 1000
)

// Player is not safe for concurrent use.
type Player struct {
	// ReportsUsage passes usage on. The bench does not, since a recording's is that of calls without ibid.
	ReportsUsage bool

	client  *client.Client
	session string
	readers map[[2]string]*reader
}

type reader struct {
	*client.Context
	// calls holds the ids of calls whose arguments have been reported.
	calls                      map[string]bool
	waitingBytes, waitingItems int
}

// New plays into c, which must have ManualConfirm set. Events that name no
// session belong to session.
func New(c *client.Client, session string) *Player {
	return &Player{client: c, session: session, readers: map[[2]string]*reader{}}
}

// Play sends one event. For a result it calls deliver, and once that has
// succeeded the reply counts as delivered. Only deliver can make it fail: the
// client keeps evidence that it cannot send, and the next reply has the cause.
func (p *Player) Play(ctx context.Context, e event.Event, deliver func(client.Reply) error) error {
	key := [2]string{cmp.Or(e.Session, p.session), e.Context}
	r := p.readers[key]
	if r == nil {
		r = &reader{Context: p.client.Context(key[0], key[1]), calls: map[string]bool{}}
		p.readers[key] = r
	}
	switch e.Kind {
	case event.Compaction:
		// A loss discards the messages that are waiting, and the report counts their tokens.
		_ = r.Flush(ctx)
		_ = r.Lost(ctx)
	case event.Usage:
		if p.ReportsUsage {
			// The client notes a miss, and the next reply has the cause.
			_ = r.ReportUsage(ctx, usageOf(e))
		}
	case event.User:
		r.saw(ctx, client.Item{Kind: client.KindUserMessage, Text: e.Text})
	case event.Assistant:
		r.saw(ctx, client.Item{Kind: client.KindAssistantMessage, Text: e.Text})
	case event.Call:
		r.calls[e.CallID] = len(e.Args) > 0
		r.saw(ctx, client.Item{Kind: client.KindToolInput, CallID: e.CallID, Tool: e.Tool, Text: string(e.Args)})
	case event.Result:
		reply := r.TransformToolResult(ctx, client.ToolResult{
			Tool: e.Tool, CallID: e.CallID, Arguments: e.Args, ArgumentsNotSource: r.calls[e.CallID],
			Text: e.Text, IsError: e.IsError,
			CannotReplace: e.CannotReplace,
		})
		delete(r.calls, e.CallID)
		r.waitingBytes, r.waitingItems = 0, 0
		if err := deliver(reply); err != nil {
			return err
		}
		r.Confirm(reply)
	}
	return nil
}

// Flush sends the evidence that waits in a context of the default session.
func (p *Player) Flush(ctx context.Context, name string) error {
	if r := p.readers[[2]string{p.session, name}]; r != nil {
		return r.Flush(ctx)
	}
	return nil
}

func (r *reader) saw(ctx context.Context, item client.Item) {
	if item.Text == "" {
		return
	}
	r.Saw(item)
	r.waitingBytes += len(item.Text)
	r.waitingItems++
	if r.waitingBytes > flushBytes || r.waitingItems > flushItems {
		_ = r.Flush(ctx)
		r.waitingBytes, r.waitingItems = 0, 0
	}
}

func usageOf(e event.Event) client.Usage {
	u := e.Usage
	return client.Usage{
		Receipt: e.ReplyID, Model: u.Model, Aside: u.Aside, Input: int(u.Input), Output: int(u.Output),
		CacheRead: int(u.CacheRead), CacheWrite: int(u.CacheWrite), CacheWriteHour: int(u.CacheWriteHour),
	}
}
