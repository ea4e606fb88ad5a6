package page

import (
	"context"
	"sort"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/terminal"
)

// thinningWords are in the marker with which lean says that lines follow without their blanks or
// numbers. It stands before those lines, and not in their place.
const thinningWords = " follow with"

// addBefore adds the text as it came, with what each stage took from it, if any stage changed it.
func (r *reader) addBefore(ctx context.Context, f form, shown *itemText) error {
	if shown.After == nil || len(f.Reply.GetStages()) == 0 {
		return nil
	}
	before := &pane{title: "Before: " + terminal.Number(int64(f.Reply.GetTokensIn())) + " tokens", text: shown.stored}
	original, isKept := r.Originals[f.Item]
	wasRewritten := len(f.Reply.GetBlockSizes()) > 0
	switch {
	case isKept:
		before.text = original
	case wasRewritten:
		refilled, err := r.withGapsFilled(ctx, f, shown.stored)
		if err != nil {
			return err
		}
		before.title, before.text = "Before, as far as it is stored", refilled
		shown.Notice = "ibid stores a result as dedup got it, and the lines that lean left out. " +
			"What else a stage changed cannot be shown."
	}
	if before.text == shown.stored && len(f.Reply.GetFolds()) == 0 {
		return nil
	}
	shown.Before = before
	kept, ok := align(before.text, shown.stored)
	if !ok {
		shown.Notice = "The two sides differ in too many places to mark them."
		return nil
	}
	before.marks = append(removedMarks(before.text, kept), foldedMarks(f.Reply.GetFolds(), kept)...)
	return nil
}

// withGapsFilled puts back the lines that lean replaced by markers.
func (r *reader) withGapsFilled(ctx context.Context, f form, text string) (string, error) {
	var filled strings.Builder
	done := 0
	for _, m := range r.markersIn(f, text) {
		if !m.isGap() || strings.Contains(text[m.start:m.end], thinningWords) {
			continue
		}
		lines, notice, err := r.textBehind(ctx, m.reference)
		if err != nil {
			return "", err
		}
		if notice == "" {
			filled.WriteString(text[done:m.start] + lines)
			done = m.end
		}
	}
	return filled.String() + text[done:], nil
}

// removedMarks marks all of the original that was not kept.
func removedMarks(original string, kept []match) (marks []mark) {
	done := 0
	for _, m := range kept {
		if m.start > done {
			marks = append(marks, mark{span{done, m.start}, removedMark})
		}
		done = m.end
	}
	if done < len(original) {
		marks = append(marks, mark{span{done, len(original)}, removedMark})
	}
	return marks
}

// foldedMarks marks the parts of the original that were kept and then folded.
func foldedMarks(folds []*stored.Fold, kept []match) (marks []mark) {
	for _, fold := range folds {
		s := spanOfFold(fold)
		first := sort.Search(len(kept), func(i int) bool { return kept[i].end+kept[i].shift > s.start })
		for _, m := range kept[first:] {
			if m.start+m.shift >= s.end {
				break
			}
			marks = append(marks, mark{span{max(m.start, s.start-m.shift), min(m.end, s.end-m.shift)}, foldedMark})
		}
	}
	return marks
}
