package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// asksAgain reports whether the same call was just folded, and all the text that
// it withheld would be withheld again. A log that has grown is a new question.
func (u *update) asksAgain(ctx context.Context, r *result, d draft) (bool, error) {
	earlier := slices.DeleteFunc(u.ledger.RecentReplies(r.call.Hash), func(item *ledger.Item) bool { return len(item.Reply.GetFolds()) == 0 })
	texts, err := u.readTexts(ctx, earlier)
	if err != nil {
		return false, err
	}
	for i, item := range earlier {
		if texts[i] == "" || r.repeats(d, texts[i], item.Reply) {
			return true, nil
		}
	}
	return false, nil
}

// repeats reports whether d answers the same question as an earlier reply did, whose text that was.
func (r *result) repeats(d draft, text string, earlier *stored.Reply) bool {
	sameLines := int(earlier.GetLines()) == strings.Count(r.base.text, "\n")
	sameShape := sameLines || foldedBytes(d.folds) <= foldedBytes(earlier.GetFolds())
	if sameShape && holdsAll(d.text, text, earlier.GetFolds()) {
		return true
	}
	return r.mayVary() && isRerun(d.text, text, earlier.GetFolds())
}

// mayVary reports whether two runs of the call can differ by chance. A file changes only by an edit.
func (r *result) mayVary() bool {
	return r.call.Output.Any(toolcall.Log | toolcall.Unknown | toolcall.Data | toolcall.Snapshot)
}

// hasAboutLines reports whether r has so many lines, but for those that a timing brings or takes.
func (r *result) hasAboutLines(lines int) bool {
	// The earlier text is not at hand to tell which lines hold a timing, so few may differ.
	const share = 50
	allowance := 0
	if r.mayVary() {
		allowance = lines / share
	}
	difference := strings.Count(r.base.text, "\n") - lines
	return -allowance <= difference && difference <= allowance
}

func foldedBytes(folds []*stored.Fold) (size uint32) {
	for _, fold := range folds {
		size += fold.End - fold.Start
	}
	return size
}

// holdsAll reports whether text has, in order, each part that folds took from earlier.
func holdsAll(text, earlier string, folds []*stored.Fold) bool {
	for _, fold := range folds {
		_, rest, found := strings.Cut(text, earlier[fold.Start:fold.End])
		if !found {
			return false
		}
		text = rest
	}
	return true
}
