package timeline

import "github.com/ibid/ibid/internal/pipeline/stored"

// Providers cache in blocks and only from a least size, so a request has missed the cache only if
// it pays again for more than this many tokens, and more than this part of the request before it.
const (
	minMissTokens = 2048
	minMissPart   = 10
)

// Bill is what a provider said of one request.
type Bill struct {
	Prompt
	Output int64
	// Missed is how many tokens of the request before were paid for again, if the cache was missed.
	Missed int64
	// ChangedHistory means that ibid sent an earlier message otherwise than before.
	ChangedHistory bool
	ThinkingVoided bool
}

// billing follows a context's bills.
type billing struct {
	receipts map[string]bool
	// calls has one for each bill, of which inContext were for the context's own messages.
	calls     []Call
	inContext int
	// last is the latest of those.
	last     Call
	hasCache bool
	losses   uint64
	// changed means that ibid has changed the history since the last call. A refusal may come between.
	changed bool
}

func (b *builder) bill(usage *stored.Usage) {
	if b.billing.isResent(usage.GetReceipt()) {
		return
	}
	bill := Bill{
		Prompt: Prompt{
			Input:      int64(usage.GetInputTokens()),
			CacheRead:  int64(usage.GetCacheReadTokens()),
			CacheWrite: int64(usage.GetCacheWriteTokens()),
		},
		Output:         int64(usage.GetOutputTokens()),
		ThinkingVoided: usage.GetThinkingVoided(),
	}
	b.billing.changed = b.billing.changed || usage.GetChangedHistory()
	switch {
	case bill.Total() == 0:
		// It was refused.
	case usage.GetMessages() == 0:
		b.billing.calls = append(b.billing.calls, Call{Without: bill.Prompt, With: bill.Prompt, Output: bill.Output})
	default:
		bill.Missed = b.billing.missedBy(bill.Prompt)
		bill.ChangedHistory = b.billing.changed
		b.billing.changed = false
		b.addBilledCall(bill, int(usage.GetMessages()))
	}
	b.billing.hasCache = b.billing.hasCache || bill.CacheRead+bill.CacheWrite > 0
	b.Bills = append(b.Bills, bill)
}

func (b *billing) isResent(receipt string) bool {
	if b.receipts == nil {
		b.receipts = map[string]bool{}
	}
	isKnown := b.receipts[receipt]
	b.receipts[receipt] = true
	return isKnown && receipt != ""
}

// missedBy counts no miss until the provider has shown that it has a cache.
func (b *billing) missedBy(prompt Prompt) int64 {
	known := min(b.last.With.Total(), prompt.Total())
	missed := known - prompt.CacheRead
	if !b.hasCache || missed <= max(minMissTokens, known/minMissPart) {
		return 0
	}
	return missed
}

// addBilledCall works out the call without ibid from the bill for the context's first messages.
// The next request may have added to them before the bill came.
func (b *builder) addBilledCall(bill Bill, messages int) {
	held := b.ledger.Held()
	sizes := size{with: b.toolTokens}
	for _, item := range held[:min(messages, len(held))] {
		sizes = b.grow(sizes, item)
	}
	last := b.billing.last
	call := Call{With: bill.Prompt, Output: bill.Output, AfterLoss: b.ledger.Losses() != b.billing.losses}
	// Of what the call before saved, as much would have been read from the cache as was of that call.
	savedBefore := last.Without.Total() - last.With.Total()
	savedReads := scale(savedBefore, min(bill.CacheRead, last.With.Total()), last.With.Total())
	call.Without = enlarge(bill.Prompt, sizes.without-sizes.with, savedReads)
	b.billing.calls = append(b.billing.calls, call)
	b.billing.inContext++
	b.billing.last = call
	b.billing.losses = b.ledger.Losses()
}

// enlarge adds more tokens to a prompt, of which old would have been read from the cache.
func enlarge(p Prompt, more, old int64) Prompt {
	old = min(old, max(more, 0))
	written := scale(more-old, p.CacheWrite, p.Input+p.CacheWrite)
	uncached := more - old - written
	return Prompt{
		Input:      max(p.Input+uncached, 0),
		CacheRead:  max(p.CacheRead+old, 0),
		CacheWrite: max(p.CacheWrite+written, 0),
	}
}

// useBilled puts the billed calls in the place of the inferred ones, if there is one for each. The
// first may lack, since a request is no part of a context until the model has spoken.
func (b *builder) useBilled() {
	isCovered := len(b.Calls) == 0 || b.billing.inContext >= max(len(b.Calls)-1, 1)
	if b.method == Delivered && len(b.billing.calls) > 0 && isCovered {
		b.Calls = b.billing.calls
		b.Recorded = true
	}
}
