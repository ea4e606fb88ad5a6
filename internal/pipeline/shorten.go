package pipeline

import (
	"bytes"
	"context"
	"log/slog"
	"runtime/debug"
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stage/lean"
	"github.com/ibid/ibid/internal/pipeline/stage/tidy"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// shortResult is the size below which a result is read at a glance, and a marker
// would hide more than it saves.
const shortResult = 400

// folded is the absence of a reason to pass a result through.
const folded = ibidv1.PassReason_PASS_REASON_UNSPECIFIED

// gap is text that lean left out.
type gap struct {
	lean.Gap
	// from is the block that lean got, which Start and End point into.
	from string
}

// shorten runs the stages that are there to save tokens. Each is kept only if it
// does. It notes in reply why nothing was folded.
func (u *update) shorten(ctx context.Context, r *result, reply *stored.Reply) (draft, error) {
	if reason := r.exemption(); reason != folded {
		reply.PassReason = int32(reason)
		return r.base, nil
	}
	if err := ctx.Err(); err != nil {
		return r.base, err
	}
	profile, d := u.profileFor(r), r.base
	if profile == config.Tidy || profile == config.Lean {
		d = r.tidy(d)
	}
	if err := ctx.Err(); err != nil {
		return d, err
	}
	candidates, reason := []draft{d}, u.markerBar(d)
	if profile == config.Lean && reason == folded {
		if u.asksForGaps(r) {
			reason = ibidv1.PassReason_PASS_REASON_ASKED_AGAIN
		} else if short := u.lean(r, d); len(short.stages) > len(d.stages) {
			// Lean can break up a repeat, and dedup alone then does better and loses nothing.
			candidates = append(candidates, short)
		}
	}
	// What the host would have cut may fit now, and still be more than it would have sent.
	unfolded := smaller(r.base, smaller(d, candidates[len(candidates)-1]))
	best := unfolded
	if reason != folded {
		candidates = nil
	}
	for _, candidate := range candidates {
		outcome, why, err := u.dedup(ctx, r, candidate, unfolded.out.tokens)
		switch {
		case err != nil:
			return best, err
		case why == ibidv1.PassReason_PASS_REASON_ASKED_AGAIN:
			reply.PassReason = int32(why)
			return smaller(r.base, d), nil
		case why == folded:
			best, reason = smaller(best, outcome), folded
		case len(best.folds) == 0:
			reason = why
		}
	}
	if reason == folded && profile == config.Observe {
		reason, reply.TokensFoldable = ibidv1.PassReason_PASS_REASON_OBSERVING, uint32(unfolded.out.tokens-best.out.tokens)
		best = unfolded
	}
	reply.PassReason = int32(reason)
	return best, nil
}

// smaller prefers the first.
func smaller(a, b draft) draft {
	if b.out.tokens < a.out.tokens {
		return b
	}
	return a
}

// exemption says why r must stay exactly as it is.
func (r *result) exemption() ibidv1.PassReason {
	switch {
	case r.secret:
		return ibidv1.PassReason_PASS_REASON_SECRET
	case r.call.Expansion:
		return ibidv1.PassReason_PASS_REASON_EXPANSION
	case r.call.Instructions:
		return ibidv1.PassReason_PASS_REASON_INSTRUCTIONS
	case r.GetCannotReplace():
		return ibidv1.PassReason_PASS_REASON_CANNOT_REPLACE
	case r.policy.Exempt || r.readBack():
		return ibidv1.PassReason_PASS_REASON_EXEMPT
	}
	return folded
}

// markerBar says why d may get no markers.
func (u *update) markerBar(d draft) ibidv1.PassReason {
	switch {
	case len(d.text) < shortResult:
		return ibidv1.PassReason_PASS_REASON_SHORT
	case u.ledger.BackingOff():
		return ibidv1.PassReason_PASS_REASON_BACKING_OFF
	}
	return u.noText
}

func (u *update) profileFor(r *result) config.Profile {
	if u.config.Budget.Action == config.LeanAction && r.policy.Profile != config.Observe {
		if size := int64(r.base.out.tokens); budget.Passed(u.budget(size, size).GetLimits()) != nil {
			return config.Lean
		}
	}
	return r.policy.Profile
}

func (r *result) tidy(d draft) (out draft) {
	if d.firstLine > 0 {
		return d
	}
	defer passOnPanic(tidyStage, &out, d)
	out = r.rewritten(d, tidyStage, mapBlocks(d.blocks, func(text string) string {
		return tidy.Apply(tidy.Result{Tool: r.GetTool(), Arguments: r.GetArguments(), Text: text, Failed: r.failed})
	}))
	if out.out.tokens >= d.out.tokens && d.out.cut == nil {
		return d
	}
	return out
}

func (u *update) lean(r *result, d draft) (out draft) {
	defer passOnPanic(leanStage, &out, d)
	limits := r.policy.Lean
	introduce := !u.holdsAny(func(item *ledger.Item) bool { return item.Introduces || item.Reply.GetGaps() > 0 })
	var gaps []gap
	out = r.rewritten(d, leanStage, mapBlocks(d.blocks, func(text string) string {
		short, left := lean.Shorten(
			lean.Result{Tool: r.GetTool(), Arguments: r.GetArguments(), Text: text, Failed: r.failed, FirstLine: int(d.firstLine)},
			lean.Options{
				MaxLines: int(limits.MaxLines), SnapshotLines: int(limits.SnapshotLines), MaxTokens: int(limits.MaxTokens),
				SparseNumbers: limits.SparseLineNumbers, Introduce: introduce && len(gaps) == 0, Count: u.counter.Count, NewID: u.newID,
			})
		for _, g := range left {
			gaps = append(gaps, gap{g, text})
		}
		return short
	}))
	// A cut could take half a marker.
	if out.out.cut != nil || out.out.tokens >= d.out.tokens && d.out.cut == nil {
		return d
	}
	out.gaps = gaps
	return out
}

// asksForGaps reports whether the same call was just shortened, and has about as many
// lines now, or was just folded, and has the same text. A log that has grown is a new question.
func (u *update) asksForGaps(r *result) bool {
	return slices.ContainsFunc(u.ledger.RecentReplies(r.call.Hash), func(item *ledger.Item) bool {
		return item.Reply.GetGaps() > 0 && r.hasAboutLines(int(item.Reply.GetLines())) ||
			len(item.Reply.GetFolds()) > 0 && bytes.Equal(item.Reply.GetContentDigest(), r.digest)
	})
}

// holdsAny reports whether the model can still see an item that matches.
func (u *update) holdsAny(match func(*ledger.Item) bool) bool {
	return slices.ContainsFunc(u.ledger.Within(u.horizon), func(item *ledger.Item) bool { return !item.Pruned && match(item) })
}

// passOnPanic lets the chain go on without a stage that has hit a bug.
func passOnPanic(stage string, out *draft, in draft) {
	if cause := recover(); cause != nil {
		slog.Error("a stage panicked", "stage", stage, "cause", cause, "stack", string(debug.Stack()))
		*out = in
	}
}
