package pipeline

import (
	"context"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stage/lean"
	"github.com/ibid/ibid/internal/pipeline/stage/tidy"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// These stages are there to save tokens, and each is kept only if it does.

func wantsTidy(j *job) bool {
	filters := j.policy.Profile == config.Tidy || j.policy.Profile == config.Lean
	return filters && j.exemption() == stored.NoReason && j.FirstLine == 0 && !j.isMessage
}

func runTidy(_ context.Context, j *job) error {
	content := make(blocks, len(j.base.blocks))
	for i, text := range j.base.blocks {
		content[i] = tidy.Apply(tidy.Result{Output: j.call.Output, Text: text, Failed: j.failed})
	}
	tidied, changed := j.rewritten(j.base, tidyStage, content)
	if changed && improves(tidied, j.base) {
		j.lossless = tidied
		j.offer(tidied)
	}
	return nil
}

// improves reports whether later stages should go on from d. What the host would have
// cut may be larger once it is whole, and still fold to less.
func improves(d, before draft) bool {
	return d.out.tokens < before.out.tokens || before.out.cut != nil
}

func wantsLean(j *job) bool {
	// What lean leaves out has no source, so the model must be able to expand.
	mayLeaveOut := j.wayBack != marker.ByAsking && !j.isMessage
	return j.policy.Profile == config.Lean && mayLeaveOut && whyNoMarkers(j) == stored.NoReason
}

func runLean(_ context.Context, j *job) error {
	if asksAgainForGaps(j) {
		j.reason = stored.AskedAgain
		return nil
	}
	limits := j.policy.Lean
	options := lean.Options{
		MaxLines: int(limits.MaxLines), SnapshotLines: int(limits.SnapshotLines), MaxTokens: int(limits.MaxTokens),
		SparseNumbers: limits.SparseLineNumbers, Count: j.scope.counter.Count, NewID: j.txn.newMarkerID,
	}
	introduced := j.txn.anySource(func(item *ledger.Item) bool { return item.Introduces || item.Reply.GetGaps() > 0 })
	var gaps []marker.Span
	content := make(blocks, len(j.lossless.blocks))
	for i, text := range j.lossless.blocks {
		options.Introduce = !introduced && len(gaps) == 0
		result := lean.Result{Output: j.call.Output, Text: text, Failed: j.failed, FirstLine: j.FirstLine}
		short, left := lean.Shorten(result, options)
		if options.Introduce && len(left) > 0 {
			short = j.wayBack.Replace(short, left[0].ID)
			left[0].Marker = j.wayBack.Replace(left[0].Marker, left[0].ID)
		}
		content[i] = short
		for _, gap := range left {
			gap.Block = i
			gaps = append(gaps, gap)
		}
	}
	lossy, changed := j.rewritten(j.lossless, leanStage, content)
	// The host's cut could take half a marker.
	if changed && lossy.out.cut == nil && improves(lossy, j.lossless) {
		lossy.gaps, lossy.uncut = gaps, j.lossless.blocks
		j.lossy = &lossy
		j.offer(lossy)
	}
	return nil
}
