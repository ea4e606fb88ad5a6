package pipeline

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ibid/ibid/internal/ledger"
	"github.com/ibid/ibid/internal/stored"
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
		sameShape := int(item.Reply.GetLines()) == strings.Count(r.base.text, "\n") || foldedBytes(d.folds) <= foldedBytes(item.Reply.GetFolds())
		if texts[i] == "" || sameShape && holdsAll(d.text, texts[i], item.Reply.GetFolds()) {
			return true, nil
		}
	}
	return false, nil
}

func foldedBytes(folds []*stored.Fold) (size uint32) {
	for _, fold := range folds {
		size += fold.End - fold.Start
	}
	return size
}

// volatile matches what differs between two runs of one command: durations,
// times of day and random ids.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d[\d.]* ?(?:[nµum]?s|secs?|seconds?)\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|\b(?:0x)?[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b`)
})

// holdsAll reports whether text has, in order, each part that folds took from
// earlier, volatile words aside.
func holdsAll(text, earlier string, folds []*stored.Fold) bool {
	holds := func(steady func(string) string) bool {
		rest, found := steady(text), true
		for _, fold := range folds {
			if _, rest, found = strings.Cut(rest, steady(earlier[fold.Start:fold.End])); !found {
				break
			}
		}
		return found
	}
	return holds(func(s string) string { return s }) ||
		holds(func(s string) string { return volatile().ReplaceAllLiteralString(s, "\x00") })
}
