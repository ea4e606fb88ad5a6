package timeline

import (
	"cmp"
	"slices"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// Providers cache in blocks and only from a least size, so a request has missed the cache only if
// it pays again for more than this many tokens, and more than this part of the request before it.
const (
	minMissTokens = 2048
	minMissPart   = 10
)

// Part is a kind of text in a prompt.
type Part int

// The parts. Unseen is what the provider counted beyond the others, such as thinking.
const (
	Prefix Part = iota
	Results
	Inputs
	Messages
	Unseen
	partCount
)

// Parts has the tokens of each part.
type Parts [partCount]float64

// Total adds them up.
func (p Parts) Total() (total float64) {
	for _, tokens := range p {
		total += tokens
	}
	return total
}

func (p *Parts) count(item *stored.Item, tokens int64) {
	switch ibidv1.ItemKind(item.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_RESULT:
		p[Results] += float64(tokens)
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		p[Inputs] += float64(tokens)
	default:
		p[Messages] += float64(tokens)
	}
}

func (p Parts) times(factor float64) Parts {
	for part := range p {
		p[part] *= factor
	}
	return p
}

// explainBills sets each turn's bill beside the one before, and turns our counts of its parts into the provider's.
func (c *Context) explainBills() {
	ratio := c.providerRatio()
	var last *Bill
	var prefix float64
	hasCache, changed := false, false
	for i := range c.Bills {
		bill := &c.Bills[i]
		// A refusal may come between a change and the next turn.
		changed = changed || bill.ChangedHistory
		bill.ChangedHistory = false
		if !bill.Aside && bill.Total() > 0 {
			bill.Parts = bill.Parts.times(ratio)
			if last == nil && !bill.AfterLoss {
				prefix = max(float64(bill.Total())-bill.Parts.Total(), 0)
			}
			bill.fitParts(prefix)
			bill.ChangedHistory, changed = changed, false
			if last != nil {
				bill.follow(last, hasCache)
			}
			last = bill
		}
		hasCache = hasCache || bill.CacheRead+bill.CacheWrite > 0
	}
}

// providerRatio is the provider's tokens for each of ours, or 1 if the context does not show it.
func (c *Context) providerRatio() float64 {
	if len(c.Drifts) == 0 {
		return 1
	}
	drifts := slices.SortedFunc(slices.Values(c.Drifts), func(a, b Drift) int { return cmp.Compare(a.Ratio, b.Ratio) })
	// A larger one comes from something that was added unseen, and not from a vocabulary.
	const largest = 2
	return min(max(drifts[len(drifts)/2].Ratio, 1), largest)
}

// fitParts makes the parts add up to the prompt. The host may have sent less than it held.
func (b *Bill) fitParts(prefix float64) {
	prefix = min(prefix, float64(b.Total()))
	room := float64(b.Total()) - prefix
	if held := b.Parts.Total(); held > room {
		b.Parts = b.Parts.times(room / held)
	}
	b.Parts[Unseen] = max(room-b.Parts.Total(), 0)
	b.Parts[Prefix] = prefix
}

// follow counts no miss until the provider has shown that it has a cache.
func (b *Bill) follow(last *Bill, hasCache bool) {
	b.Before = last.Parts
	b.ModelChanged = b.Model != last.Model
	if !b.At.IsZero() && !last.At.IsZero() {
		b.Idle = max(b.At.Sub(last.At), time.Duration(0))
	}
	known := min(last.Total(), b.Total())
	if missed := known - b.CacheRead; hasCache && missed > max(minMissTokens, known/minMissPart) {
		b.Missed = missed
	}
}
