package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"sync"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/exchange"
	"github.com/ibid/ibid/internal/llm/wire"
)

const (
	// maxCompressedReply bounds the copy of a compressed reply, which is read only at its end.
	maxCompressedReply = 8 << 20
	billPatience       = 250 * time.Millisecond
)

// watchUsage has the reply's usage reported once the caller has read or closed its body.
func (c *Client) watchUsage(request *http.Request, outcome Outcome, reply *http.Response) {
	session, agent := exchange.Reader(request.Header)
	status := reply.StatusCode
	watched := &watchedBody{
		ReadCloser: reply.Body,
		encoding:   exchange.Encoding(reply.Header),
		usage:      wire.NewUsageReader(request.URL.Path, reply.Header.Get("Content-Type")),
	}
	watched.atEnd = func() {
		c.reporting.RLock()
		done := make(chan struct{})
		c.billing.Store(done, nil)
		go func() {
			defer c.reporting.RUnlock()
			defer c.billing.Delete(done)
			defer close(done)
			if usage, found := watched.findUsage(status); found {
				c.reportUsage(session, agent, outcome, usage)
			}
		}()
	}
	reply.Body = watched
}

// awaitBills lets the replies that have ended reach the budgets before a new prompt does.
func (c *Client) awaitBills() {
	late := time.After(billPatience)
	for done := range c.billing.Range {
		select {
		case <-done.(chan struct{}):
		case <-late:
			return
		}
	}
}

func (c *Client) reportUsage(session, agent string, outcome Outcome, usage llm.Usage) {
	billed := &ibidv1.Usage{
		Receipt:              rand.Text(),
		Model:                validUTF8(outcome.model),
		InputTokens:          clampUint32(int(usage.Input)),
		CacheReadTokens:      clampUint32(int(usage.CacheRead)),
		CacheWriteTokens:     clampUint32(int(usage.CacheWrite)),
		CacheWriteHourTokens: clampUint32(int(usage.CacheWriteHour)),
		OutputTokens:         clampUint32(int(usage.Output)),
		ThinkingVoided:       usage.ThinkingVoided,
		ChangedHistory:       outcome.ChangedHistory,
		Relayed:              outcome.relayed,
	}
	if outcome.Session != "" {
		billed.Messages = clampUint32(outcome.messages)
	}
	// A report that is lost costs only a figure.
	_, _ = call(context.Background(), c, c.service.ReportContext, &ibidv1.ReportContextRequest{
		Session: cmp.Or(outcome.Session, identifier(session)), Context: identifier(agent),
		Settings: c.settings, Usage: billed,
	})
}

// watchedBody copies what is read of a reply. Like any reply's body, it may be closed during a read.
type watchedBody struct {
	io.ReadCloser
	encoding string
	// atEnd is called once. The copy does not change after that.
	atEnd func()

	mu         sync.Mutex
	ended      bool
	usage      *wire.UsageReader
	compressed []byte
}

func (b *watchedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.keep(into[:n], err != nil)
	return n, err
}

func (b *watchedBody) Close() error {
	b.keep(nil, true)
	return b.ReadCloser.Close()
}

func (b *watchedBody) keep(data []byte, isLast bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return
	}
	if b.encoding == "" {
		_, _ = b.usage.Write(data) // it never fails
	} else if len(b.compressed) < maxCompressedReply {
		b.compressed = append(b.compressed, data...)
	}
	if isLast {
		b.ended = true
		b.atEnd()
	}
}

func (b *watchedBody) findUsage(status int) (llm.Usage, bool) {
	// A reply that broke off may have given its usage before that.
	plain, _ := exchange.Decode(b.encoding, b.compressed)
	_, _ = b.usage.Write(plain) // it never fails
	return b.usage.Usage(status)
}
