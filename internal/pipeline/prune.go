package pipeline

import (
	"time"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

// applyPruneRule ends the sources that the provider will have cleared by the time the
// model reads the incoming results. measured is the context's size, if the host gave it.
func (in *intake) applyPruneRule(idle time.Duration, measured int64) {
	rule, l := in.scope.prune, &in.txn.ledger
	if rule == nil || idle < rule.AfterIdle {
		return
	}
	size := max(l.Fill(), measured)
	keep := rule.KeepLastResults
	for _, pending := range l.OnTheirWay() {
		if !in.isRetried(pending) {
			size += int64(pending.Tokens)
			keep--
		}
	}
	for _, j := range in.incoming {
		size += int64(j.plain.tokens)
		keep--
	}
	keep = max(keep, 0)
	if size >= rule.FromContextTokens && len(l.Prunable(keep)) > 0 {
		in.txn.apply(stored.Prune(keep))
	}
}
