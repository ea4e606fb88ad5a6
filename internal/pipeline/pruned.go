package pipeline

import (
	"context"
	"slices"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// blamePruning corrects the reason of a result that has no repeat only because its source
// was pruned. The store does not keep pruned text for this, so it misses a source that was
// collected before it came to be indexed here.
func blamePruning(ctx context.Context, j *job) error {
	t := j.txn
	if j.reason != stored.NoRepeat || j.scope.prune == nil {
		return nil
	}
	if !slices.ContainsFunc(t.ledger.Within(t.horizon), func(item *ledger.Item) bool { return item.Pruned }) {
		t.pruned = nil
		return nil
	}
	if t.pruned == nil {
		t.pruned = &sources{ofPruned: true}
	}
	// A text that this transaction added is not in the store yet.
	t.pruned.fresh = t.sources.fresh
	if err := t.syncIndex(ctx, t.pruned); err != nil {
		return err
	}
	_, texts := foldableParts(j, j.lossless)
	references := t.pruned.index.Fold(texts, dedup.Options{
		Count:      j.scope.counter.Count,
		Name:       func(id dedup.SourceID) string { return t.ledger.Item(uint64(id)).Label },
		Failed:     j.failed,
		FirstLine:  j.lossless.firstLine,
		Prefixes:   &j.call.Prefixes,
		KeepLabels: j.call.Output.Any(toolcall.Data | toolcall.Unknown),
	})
	if slices.ContainsFunc(references, func(r dedup.Reference) bool { return !r.Above }) {
		j.reason = stored.SourcePruned
	}
	return nil
}
