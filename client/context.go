package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// Context is one reader of a session: its main thread, or one sub-agent. What it
// has seen is its own. It is safe for concurrent use.
type Context struct {
	client        *Client
	session, name string
	// turn lets one request run at a time, so that evidence arrives in order.
	turn   chan struct{}
	outbox outbox
	ration ration
	issued issued
}

// Context returns the reader with this name in a session: MainContext, or a
// sub-agent's id. The same names give the same Context until it is closed.
func (c *Client) Context(session, name string) *Context {
	key := [2]string{identifier(session), identifier(cmp.Or(name, MainContext))}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contexts[key] == nil {
		reader := &Context{client: c, session: key[0], name: key[1], turn: make(chan struct{}, 1)}
		reader.outbox.note = lossNoteFor(c.home, key[0], key[1])
		c.contexts[key] = reader
	}
	return c.contexts[key]
}

// Kind says what an Item is.
type Kind int

// The kinds of item.
const (
	KindResult           = Kind(ibidv1.ItemKind_ITEM_KIND_RESULT)
	KindToolInput        = Kind(ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT)
	KindUserMessage      = Kind(ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE)
	KindAssistantMessage = Kind(ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE)
)

// Item is one text as the model has it.
type Item struct {
	// Kind defaults to KindResult.
	Kind Kind
	// Text is a result's text blocks joined by newlines, a tool input as JSON, or a message.
	Text   string
	CallID string
	Tool   string
	// Arguments are those of a result's call, as JSON.
	Arguments []byte
}

func (i Item) inFull() *ibidv1.Item {
	return &ibidv1.Item{
		Kind: ibidv1.ItemKind(i.Kind), Text: append([]byte{}, i.Text...),
		CallId: identifier(i.CallID), Tool: validUTF8(i.Tool), Arguments: append([]byte(nil), i.Arguments...),
	}
}

func (i Item) asDigest() *ibidv1.Item {
	digest := sha256.Sum256([]byte(i.Text))
	return &ibidv1.Item{Kind: ibidv1.ItemKind(i.Kind), Digest: digest[:], CallId: identifier(i.CallID)}
}

// newReceipt has 80 random bits. It is stored, and only one context must tell it apart.
func newReceipt() string { return rand.Text()[:16] }

// Saw notes that the model now has item, which makes it a source. It is sent
// with the next request.
func (c *Context) Saw(item Item) {
	shown := item.inFull()
	shown.Receipt = newReceipt()
	c.outbox.add(arrival{item: shown})
}

// Confirm notes that reply reached the model as it was. It is needed only with
// Options.ManualConfirm.
func (c *Context) Confirm(reply Reply) {
	if reply.arrival.item != nil {
		c.outbox.add(arrival{item: reply.arrival.item})
	}
}

// Lost says that the context no longer holds what it did: it was compacted,
// trimmed or rewound. If the service cannot be told now, Lost returns why, and
// the next request tells it first, even from another process.
func (c *Context) Lost(ctx context.Context) error {
	c.outbox.lose()
	return c.Flush(ctx)
}

// Orphan is a marker whose source has gone.
type Orphan struct {
	ID string
	// Marker stands in the result where Text belongs. Inside JSON both are escaped.
	Marker, Text string
	Untrusted    bool
}

// Holding is the service's view of a context.
type Holding struct {
	Budget  Budget
	Orphans []Orphan
}

// Holds says that the context has exactly these items, in order, and is the best
// evidence there is. Only texts that the service does not know are sent. Put
// each orphan's text back before the next model call. With an error, the orphans
// are a guess: every marker that this process was given and whose source may have gone.
//
// If a call with much text fails, the next ones send it in parts, and name no orphans
// until all is sent. A text over 128 KiB is then left out, and is no source.
func (c *Context) Holds(ctx context.Context, items []Item) (Holding, error) {
	live := c.ration.list(items)
	response, err := c.report(ctx, live)
	if wanted := response.GetWanted(); len(wanted) > 0 {
		c.ration.fill(live, items, wanted)
		response, err = c.report(ctx, live)
	}
	if mayBeForSize(err) {
		c.ration.noteFailure(live, items)
	}
	if err != nil {
		// The list may have told of a loss.
		c.outbox.lose()
		return Holding{Orphans: c.issued.guess(items)}, err
	}
	holding := Holding{Budget: budgetOf(response.GetBudget())}
	for _, orphan := range response.GetOrphans() {
		holding.Orphans = append(holding.Orphans, Orphan{
			ID:        orphan.GetId(),
			Marker:    string(orphan.GetMarker()),
			Text:      string(orphan.GetText()),
			Untrusted: orphan.GetUntrusted(),
		})
	}
	c.issued.noteAnswer(items, holding.Orphans)
	return holding, nil
}

// Flush sends now what would otherwise go with the next request.
func (c *Context) Flush(ctx context.Context) error {
	if c.outbox.empty() {
		return nil
	}
	_, err := c.report(ctx, nil)
	return err
}

// Close flushes the context and frees its memory in the client. The service
// still knows what it has seen.
func (c *Context) Close(ctx context.Context) error {
	c.client.mu.Lock()
	if key := [2]string{c.session, c.name}; c.client.contexts[key] == c {
		delete(c.client.contexts, key)
	}
	c.client.mu.Unlock()
	return c.Flush(ctx)
}

func (c *Context) report(ctx context.Context, live *ibidv1.LiveList) (*ibidv1.ReportContextResponse, error) {
	var response *ibidv1.ReportContextResponse
	err := c.send(ctx, callKey{}, func(ctx context.Context, evidence *ibidv1.Evidence) (err error) {
		evidence.Live = live
		response, err = call(ctx, c.client, c.client.service.ReportContext, &ibidv1.ReportContextRequest{
			Session: c.session, Context: c.name, Settings: c.client.settings, Evidence: evidence,
		})
		return err
	})
	return response, err
}

// sender makes one request, which carries the evidence.
type sender func(context.Context, *ibidv1.Evidence) error

// send runs request with the evidence that is waiting, and keeps that evidence
// unless the request succeeds, or may have failed because of it.
func (c *Context) send(ctx context.Context, retrying callKey, request sender) error {
	ctx, cancel := context.WithTimeout(ctx, c.client.timeout)
	defer cancel()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	letter := c.outbox.take(retrying)
	if err := request(ctx, letter.evidence); err != nil {
		c.client.noteMiss(err)
		if mayBeForSize(err) && bytesOf(letter.evidence.GetArrived()...) > heavyBytes {
			// Merely leaving it out would make older sources seem nearer than they are.
			c.outbox.lose()
		}
		return err
	}
	return c.outbox.delivered(letter)
}
