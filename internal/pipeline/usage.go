package pipeline

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// maxReceipts is how many of a context's latest usages are known if they come again.
const maxReceipts = 512

// RecordUsage notes what a provider billed for a request, and charges it to the budgets. It changes nothing
// that the context holds. Requests with no session share one for each day, so that it expires like any other.
func (p *Pipeline) RecordUsage(ctx context.Context, target Target, usage *stored.Usage) (redacting bool, err error) {
	session := target.Session
	target.Session = cmp.Or(session, budget.OtherRequests+budget.DayOf(p.now()))
	s, err := p.newScope(target)
	if err != nil {
		return false, err
	}
	usage.Receipt = shortID(usage.GetReceipt())
	usage.Model = shortID(usage.GetModel())
	usage.AnswerCallId = shortID(usage.GetAnswerCallId())
	s.usage = p.echoes.once(s.key, usage)
	if s.usage == nil {
		return s.config.Redact.Enabled, nil
	}
	book := p.book(s)
	var apart map[string]int64
	err = p.transact(ctx, s.header, func(t *txn) error {
		apart = chargeUsage(t, &book, session)
		return nil
	})
	if err == nil && apart != nil {
		err = book.Add(ctx, apart)
	}
	if err != nil {
		return false, err
	}
	gauges, err := book.BilledGauges(ctx, session)
	if err != nil {
		slog.Warn("the budgets were not checked", "error", err)
	} else {
		p.announce(ctx, s, gauges)
	}
	return s.config.Redact.Enabled, nil
}

// chargeUsage adds the bill to the commit, or returns its entries if the store takes none with one.
func chargeUsage(t *txn, book *budget.Book, session string) (apart map[string]int64) {
	usage := t.usage
	if t.receipts.has(usage) {
		t.usage = nil
		return nil
	}
	t.receipts.add(usage)
	if probe.Is(session) {
		return nil
	}
	tokens := price.Tokens{
		Input: int64(usage.GetInputTokens()), Output: int64(usage.GetOutputTokens()),
		CacheRead: int64(usage.GetCacheReadTokens()), CacheWrite: int64(usage.GetCacheWriteTokens()),
		CacheWriteHour: int64(usage.GetCacheWriteHourTokens()),
	}
	// The bill falls on the day of its record.
	book.Now = t.now
	entries := book.Entries(session, budget.Bill{
		Tokens: tokens.Prompt() + tokens.Output,
		Cost:   book.Config.PriceList().Cost(usage.GetModel(), tokens, t.now),
	})
	if _, takesTotals := t.store.(store.Totaler); !takesTotals {
		return entries
	}
	t.commit.Totals = entries
	return nil
}

// receipts are the hashes of those of a context's latest usages, oldest first.
type receipts []uint64

func (r *receipts) has(usage *stored.Usage) bool {
	return usage.GetReceipt() != "" && slices.Contains(*r, xxhash.Sum64String(usage.GetReceipt()))
}

func (r *receipts) add(usage *stored.Usage) {
	if usage.GetReceipt() != "" {
		*r = append((*r)[max(len(*r)+1-maxReceipts, 0):], xxhash.Sum64String(usage.GetReceipt()))
	}
}

func (r *receipts) follow(record *stored.Record) {
	if listed := record.GetUsageReceipts(); len(listed) > 0 {
		*r = listed
	} else {
		r.add(record.GetUsage())
	}
}
