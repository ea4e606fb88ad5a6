package pipeline

import (
	"cmp"
	"context"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

// shortResult is the size below which a result is read at a glance, and a marker
// would hide more than it saves.
const shortResult = 400

// whyNoMarkers says why the result may get neither gaps nor folds.
func whyNoMarkers(j *job) stored.Reason {
	reason := cmp.Or(j.exemption(), j.reason)
	switch {
	case reason != stored.NoReason:
		return reason
	case len(j.lossless.text) < shortResult:
		return stored.Short
	case j.txn.ledger.BackingOff():
		return stored.BackingOff
	case followsFailedEdit(j):
		return stored.AfterFailedEdit
	}
	return j.txn.textRefused
}

func wantsDedup(j *job) bool { return whyNoMarkers(j) == stored.NoReason }

// runDedup folds the lossless draft and lean's too. Lean can break up a repeat, and
// dedup alone then does better and loses nothing.
func runDedup(ctx context.Context, j *job) error {
	candidates := []draft{j.lossless}
	if j.lossy != nil {
		candidates = append(candidates, *j.lossy)
	}
	unfolded := j.best
	for _, candidate := range candidates {
		folded, reason, err := tryFolding(ctx, j, candidate, unfolded.out.tokens)
		switch {
		case err != nil:
			return err
		case reason == stored.AskedAgain:
			j.best, j.reason = j.base, reason
			j.offer(j.lossless)
			return nil
		case reason == stored.NoReason:
			j.offer(folded)
			j.reason = stored.NoReason
		case len(j.best.folds) == 0:
			j.reason = reason
		}
	}
	if j.reason == stored.NoReason && j.policy.Profile == config.Observe {
		j.foldable = unfolded.out.tokens - j.best.out.tokens
		j.best, j.reason = unfolded, stored.Observing
	}
	return blamePruning(ctx, j)
}

// tryFolding folds d, or says why not. The outcome must have fewer tokens than toBeat.
func tryFolding(ctx context.Context, j *job, d draft, toBeat int) (draft, stored.Reason, error) {
	d, err := fold(ctx, j, d)
	switch {
	case err != nil || len(d.folds) == 0:
		return d, stored.NoRepeat, err
	case d.out.cut != nil:
		// The cut could take a marker's source, or half a marker.
		return d, stored.OverSizeCap, nil
	case d.out.tokens >= toBeat:
		return d, stored.NoGain, nil
	case j.isMessage:
		// The model did not ask for it, so it cannot be asking again.
		return d, stored.NoReason, nil
	}
	again, err := asksAgainForFolds(ctx, j, d)
	if err != nil || again {
		return d, stored.AskedAgain, err
	}
	return d, stored.NoReason, nil
}

func fold(ctx context.Context, j *job, d draft) (draft, error) {
	t := j.txn
	if err := t.syncSources(ctx); err != nil {
		return d, err
	}
	introduce := !t.anySource(func(item *ledger.Item) bool { return item.Introduces })
	edited, err := recentlyWritten(ctx, j)
	if err != nil {
		return d, err
	}
	parts, texts := foldableParts(j, d)
	references := t.sources.index.Fold(texts, dedup.Options{
		Count:      j.scope.counter.Count,
		Identify:   t.identify,
		Introduce:  introduce,
		Failed:     j.failed,
		FirstLine:  d.firstLine,
		Prefixes:   &j.call.Prefixes,
		Keep:       edited,
		KeepLabels: j.call.Output.Any(toolcall.Data | toolcall.Unknown),
	})
	if len(references) == 0 {
		return d, nil
	}
	for _, reference := range references {
		d.folds = append(d.folds, spanOf(reference, parts, t.newMarkerID()))
	}
	d.folds[0].Marker = j.wayBack.Replace(d.folds[0].Marker, d.folds[0].ID)
	d.introduces = introduce
	if d.firstLine > 0 {
		d.firstLine = keepLineNumbers(d.text, d.folds, d.firstLine)
	}
	return j.counted(d, dedupStage), nil
}

// foldableParts returns the parts of d that dedup may work on, and their texts.
func foldableParts(j *job, d draft) (parts []marker.Span, texts []string) {
	if j.isMessage {
		// Redaction may have moved them.
		parts = recalledParts(d.blocks, j.scope.config.Messages.Tags)
	} else {
		for i, text := range d.blocks {
			parts = append(parts, marker.Span{Block: i, End: len(text)})
		}
	}
	for _, part := range parts {
		texts = append(texts, d.blocks[part.Block][part.Start:part.End])
	}
	return parts, texts
}

// spanOf places a reference, which points into these parts of the blocks.
func spanOf(r dedup.Reference, parts []marker.Span, id string) marker.Span {
	part := parts[r.Block]
	var above marker.Span
	if r.Above {
		above = parts[r.SourceBlock]
	}
	return marker.Span{
		ID: id, Marker: r.Marker(id), Escapes: r.Escapes,
		Block: part.Block, Start: part.Start + r.Start, End: part.Start + r.End,
		FirstLine: r.FirstLine, HasGutter: r.HasGutter, Signed: r.Signed, PrefixInDoubt: r.PrefixInDoubt,
		Source: uint64(r.Source), Above: r.Above, InLine: r.InLine,
		SourceBlock: above.Block, SourceStart: above.Start + r.SourceStart, SourceEnd: above.Start + r.SourceEnd,
	}
}
