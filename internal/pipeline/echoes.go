package pipeline

import (
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

const (
	maxRecentBills = 4096
	// maxEqualBills bounds the recent bills that have the same counts.
	maxEqualBills = 16
)

// echoes finds the requests that both a plugin and a proxy behind its host report. The two
// share no id, and may not even share a session, so they are paired by their counts.
type echoes struct {
	mu     sync.Mutex
	recent *lru.Cache[billKey, []*recentBill]
}

type billKey struct {
	tenant                    string
	prompt, cacheRead, output int64
}

type recentBill struct {
	context store.Key
	receipt string
	relayed bool
	// echo is the receipt of the other side's report, once isPaired.
	echo     string
	isPaired bool
}

// once returns what to record for a usage, if anything. Of a pair the first counts. If the second
// is the plugin's, it is kept without its counts, since only it knows that the request was a turn.
func (e *echoes) once(context store.Key, usage *stored.Usage) *stored.Usage {
	first := e.pair(context, usage)
	if first == nil {
		return usage
	}
	if first.context != context || !usage.GetInContext() {
		return nil
	}
	return &stored.Usage{
		Receipt: usage.GetReceipt(), EchoOf: first.receipt, InContext: true, AnswerCallId: usage.GetAnswerCallId(),
	}
}

// pair returns the other side's report of the same request, if that came first.
func (e *echoes) pair(context store.Key, usage *stored.Usage) *recentBill {
	cacheRead := int64(usage.GetCacheReadTokens())
	prompt := int64(usage.GetInputTokens()) + cacheRead + int64(usage.GetCacheWriteTokens())
	key := billKey{context.Session.Tenant, prompt, cacheRead, int64(usage.GetOutputTokens())}
	receipt := usage.GetReceipt()

	e.mu.Lock()
	defer e.mu.Unlock()
	equal, _ := e.recent.Get(key)
	for _, bill := range equal {
		switch {
		case receipt == "":
			// Nothing tells whether it was sent before.
		case bill.receipt == receipt:
			return nil
		case bill.echo == receipt:
			return bill
		}
	}
	for _, bill := range equal {
		if !bill.isPaired && bill.relayed != usage.GetRelayed() {
			bill.echo, bill.isPaired = receipt, true
			return bill
		}
	}
	kept := slices.Clone(equal[max(len(equal)-maxEqualBills+1, 0):])
	e.recent.Add(key, append(kept, &recentBill{context: context, receipt: receipt, relayed: usage.GetRelayed()}))
	return nil
}
