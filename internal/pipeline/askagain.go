package pipeline

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// asksAgainForFolds reports whether the same call was just folded, and all the text that
// it withheld would be withheld again by d. A log that has grown is a new question.
func asksAgainForFolds(ctx context.Context, j *job, d draft) (bool, error) {
	isUnfolded := func(item *ledger.Item) bool { return len(item.Reply.GetFolds()) == 0 }
	earlier := slices.DeleteFunc(j.txn.ledger.RecentReplies(j.call.Hash), isUnfolded)
	texts, err := j.txn.readTexts(ctx, earlier)
	if err != nil {
		return false, err
	}
	for i, item := range earlier {
		if texts[i] == "" || answersTheSame(j, d, texts[i], item.Reply) {
			return true, nil
		}
	}
	return false, nil
}

// answersTheSame reports whether d answers the same question as an earlier reply, which had this text.
func answersTheSame(j *job, d draft, text string, earlier *stored.Reply) bool {
	sameLines := int(earlier.GetLines()) == countLines(j.base.text)
	foldsNoMore := foldedBytes(d.blocks.foldsOf(d.folds...)) <= foldedBytes(earlier.GetFolds())
	if (sameLines || foldsNoMore) && holdsAll(d.text, text, earlier.GetFolds()) {
		return true
	}
	return mayVary(j.call) && isRerun(d.text, text, earlier.GetFolds())
}

// asksAgainForGaps reports whether the same call was just shortened, and has about as many
// lines now, or was just folded, and has the same text.
func asksAgainForGaps(j *job) bool {
	// The earlier text is not at hand to tell which lines came with a timing, so few may differ.
	const timedShare = 50
	lines := countLines(j.base.text)
	return slices.ContainsFunc(j.txn.ledger.RecentReplies(j.call.Hash), func(item *ledger.Item) bool {
		earlier := item.Reply
		before, allowance := int(earlier.GetLines()), 0
		if mayVary(j.call) {
			allowance = before / timedShare
		}
		aboutAsLong := before-allowance <= lines && lines <= before+allowance
		sameText := bytes.Equal(earlier.GetContentDigest(), j.digest)
		return earlier.GetGaps() > 0 && aboutAsLong || len(earlier.GetFolds()) > 0 && sameText
	})
}

// mayVary reports whether two runs of the call can differ by chance. A file changes only by an edit.
func mayVary(call toolcall.Call) bool {
	return call.Output.Any(toolcall.Log | toolcall.Unknown | toolcall.Data | toolcall.Snapshot)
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
