package timeline

import (
	"slices"
	"time"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// mayLackOneIn is how many of a context's calls may go without a bill, as in a short outage.
const mayLackOneIn = 10

// Bill is what a provider said of one request.
type Bill struct {
	Prompt
	Terms
	Output int64
	// Aside means that the request was no turn of the context, as one for a title is not.
	Aside bool
	// Parts divides the prompt of a turn, and Before that of the turn before.
	Parts, Before Parts
	// Missed is how many tokens of the turn before were paid for again, if the cache was missed.
	Missed int64
	// Idle is the time since that turn, if it is known.
	Idle                    time.Duration
	AfterLoss, ModelChanged bool
	// ChangedHistory means that ibid sent an earlier message otherwise than before.
	ChangedHistory bool
	ThinkingVoided bool
	// AfterBatch means that old results were retired in it while the cache was still there.
	AfterBatch bool

	// These are set in a live context. hidden is how much batches had taken off the request.
	usage   *stored.Usage
	call    Call
	hidden  int64
	effects batchEffects
}

// billing follows a live context's bills.
type billing struct {
	receipts map[string]bool
	// turns counts the bills for the context's own messages.
	turns int
	// last is the latest of those, and lastBilled its prompt.
	last       Call
	lastBilled Prompt
	losses     uint64
	// inherited counts the answers that the context began with, as a fork does.
	inherited int
}

func (b *builder) bill(usage *stored.Usage) {
	if b.billing.isResent(usage.GetReceipt()) {
		return
	}
	if usage.GetEchoOf() != "" {
		b.makeTurn(usage)
		return
	}
	bill := Bill{
		usage: usage,
		Prompt: Prompt{
			Input:      int64(usage.GetInputTokens()),
			CacheRead:  int64(usage.GetCacheReadTokens()),
			CacheWrite: int64(usage.GetCacheWriteTokens()),
		},
		Output:         int64(usage.GetOutputTokens()),
		Aside:          usage.GetMessages() == 0 && !usage.GetInContext(),
		ChangedHistory: usage.GetChangedHistory(),
		ThinkingVoided: usage.GetThinkingVoided(),
	}
	bill.Terms = termsOf(usage.GetModel(), b.now, int64(usage.GetCacheWriteHourTokens()), bill.CacheWrite)
	switch {
	case bill.Total() == 0:
		// It was refused.
	case bill.Aside:
		bill.call = bill.asCall()
	default:
		b.addTurn(&bill, b.sentWith(usage))
	}
	b.Bills = append(b.Bills, bill)
}

// makeTurn takes a plugin's word that a request, which a proxy behind it billed first, was a turn.
func (b *builder) makeTurn(echo *stored.Usage) {
	for at, bill := range slices.Backward(b.Bills) {
		if bill.Aside && bill.usage.GetReceipt() == echo.GetEchoOf() {
			bill.Aside = false
			b.addTurn(&bill, b.sentWith(echo))
			b.Bills[at] = bill
			return
		}
	}
}

// asCall is the call that was billed, as if ibid had had no part in it.
func (b Bill) asCall() Call {
	return Call{
		Without: b.Prompt, With: b.Prompt, Output: b.Output, Terms: b.Terms, AfterLoss: b.AfterLoss, Aside: b.Aside,
	}
}

func (b *billing) isResent(receipt string) bool {
	if b.receipts == nil {
		b.receipts = map[string]bool{}
	}
	isKnown := b.receipts[receipt]
	b.receipts[receipt] = true
	return isKnown && receipt != ""
}

// sentWith returns the items that a request had. More may have been added before its bill came.
func (b *builder) sentWith(usage *stored.Usage) []*ledger.Item {
	held := b.ledger.Held()
	if !usage.GetInContext() {
		return held[:min(int(usage.GetMessages()), len(held))]
	}
	if id := usage.GetAnswerCallId(); id != "" {
		isAnswer := func(item *ledger.Item) bool { return item.CallId == id }
		if at := slices.IndexFunc(held, isAnswer); at >= 0 {
			held = held[:at]
		}
	}
	for len(held) > 0 && held[len(held)-1].ByModel() {
		held = held[:len(held)-1]
	}
	return held
}

// addTurn works out the call without ibid from its bill. Under observe it works out the call with ibid too.
func (b *builder) addTurn(bill *Bill, sent []*ledger.Item) {
	sizes, delivered := size{with: b.toolTokens}, b.toolTokens
	for _, item := range sent {
		sizes = b.grow(sizes, item)
		delivered += int64(item.Tokens)
		bill.Parts.count(item.Item, int64(item.Tokens))
	}
	bill.AfterLoss = b.billing.turns > 0 && b.ledger.Losses() != b.billing.losses
	call := bill.asCall()
	last, lastBilled := b.billing.last, b.billing.lastBilled.Total()
	// Of a difference in the call before, as much would have been read from the cache as was of that call.
	readOf := func(difference int64) int64 { return scale(difference, min(bill.CacheRead, lastBilled), lastBilled) }
	if b.method == Foldable {
		call.With = shrink(bill.Prompt, min(delivered-sizes.with, bill.Total()), readOf(lastBilled-last.With.Total()))
	} else {
		delivered = sizes.with
	}
	call.Without = enlarge(bill.Prompt, sizes.without-delivered, readOf(last.Without.Total()-lastBilled))
	bill.hidden, bill.effects = b.hiddenIn(sent), b.unbilled
	b.unbilled = batchEffects{}
	bill.AfterBatch = bill.effects.lostCache && !bill.effects.expired
	if bill.AfterBatch && !bill.AfterLoss {
		call.Without = withRead(call.Without, max(last.Without.Total(), call.Without.CacheRead))
	}
	bill.call = call
	if bill.effects.fetched {
		bill.call.asFetch()
	}
	if b.billing.turns == 0 {
		b.billing.inherited = answersBeforeIbid(sent)
	}
	b.billing.turns++
	b.billing.last, b.billing.lastBilled = call, bill.Prompt
	b.billing.losses = b.ledger.Losses()
}

// answersBeforeIbid counts the model's answers up to the first result that passed through ibid here.
func answersBeforeIbid(items []*ledger.Item) (answers int) {
	writing := false
	for _, item := range items {
		if item.Reply != nil {
			break
		}
		if item.ByModel() && !writing {
			answers++
		}
		writing = item.ByModel()
	}
	return answers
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

// useBilled puts the billed calls in the place of the inferred ones, if few lack. A proxy's first does,
// since a request is no part of a context until the model has spoken. And a host's summary may read as a call.
func (b *builder) useBilled() {
	var billed []Call
	for _, bill := range b.Bills {
		if bill.Total() > 0 {
			billed = append(billed, bill.call)
		}
	}
	inferred := len(b.Calls) - b.billing.inherited
	fewLack := inferred-b.billing.turns <= max(inferred/mayLackOneIn, 1)
	if len(billed) > 0 && (len(b.Calls) == 0 || b.billing.turns > 0 && fewLack) {
		b.Calls = billed
		b.Recorded = true
		return
	}
	for i := 0; i < len(b.Calls) && b.billing.turns > 0; i++ {
		b.Calls[i].Model = b.billing.last.Model
	}
}
