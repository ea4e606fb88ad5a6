package pipeline

import (
	"time"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

// honourPruneRule ends the sources that the provider will have cleared by the
// time the model reads incoming, which may be nil.
func (u *update) honourPruneRule(idle time.Duration, measured int64, incoming *result) {
	if u.prune == nil || idle < u.prune.GetAfterIdle().AsDuration() {
		return
	}
	size, keep := max(u.ledger.Fill(), measured), int(u.prune.GetKeepLastResults())
	for _, item := range u.ledger.OnTheirWay() {
		if !incoming.retries(item) {
			size, keep = size+int64(item.Tokens), keep-1
		}
	}
	if incoming != nil {
		size, keep = size+int64(incoming.plain.tokens), keep-1
	}
	if keep = max(keep, 0); size >= int64(u.prune.GetFromContextTokens()) && len(u.ledger.Prunable(keep)) > 0 {
		u.apply(&stored.Change{Kind: &stored.Change_PruneKeeping{PruneKeeping: uint32(keep)}})
	}
}
