package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// A model reads a file again to check its own edit, or because its edit did not apply.
// What it came to see must then stay visible.
const (
	// editWindow is for how many results an edit counts as recent.
	editWindow = 12
	// smallEditTokens is the size up to which an edit is shown again. A larger one is as good as a new file.
	smallEditTokens = 600
	// maxWrittenLines bounds the searches in one result.
	maxWrittenLines = 128
)

func printsFile(j *job) bool {
	return j.call.Output.Any(toolcall.File|toolcall.Numbered) && !j.call.Output.Any(toolcall.Edited)
}

// recentItems returns the context's last items, newest first, back to the last result of the job's own call.
func recentItems(j *job) []*ledger.Item {
	var recent []*ledger.Item
	results := 0
	for _, items := range [][]*ledger.Item{j.txn.ledger.OnTheirWay(), j.txn.ledger.Held()} {
		for _, item := range slices.Backward(items) {
			if item.IsResult() {
				results++
			}
			if results > editWindow || item.Reply != nil && item.Reply.GetCallHash() == j.call.Hash {
				return recent
			}
			recent = append(recent, item)
		}
	}
	return recent
}

// recentlyWritten returns the lines of the model's recent small edits, if the job may show them again.
func recentlyWritten(ctx context.Context, j *job) ([]string, error) {
	if !printsFile(j) {
		return nil, nil
	}
	isOther := func(item *ledger.Item) bool {
		return !item.Is(stored.ToolInput) || !item.Edits || item.Tokens > smallEditTokens
	}
	texts, err := j.txn.readTexts(ctx, slices.DeleteFunc(recentItems(j), isOther))
	var lines []string
	for _, arguments := range texts {
		lines = append(lines, toolcall.WrittenLines(arguments)...)
	}
	return lines[:min(len(lines), maxWrittenLines)], err
}

// followsFailedEdit reports whether the job is the first read of a file after an edit to it failed.
func followsFailedEdit(j *job) bool {
	if !printsFile(j) {
		return false
	}
	var rereads []string
	for _, item := range recentItems(j) {
		if item.Reply.GetPassReason() == int32(stored.AfterFailedEdit) {
			rereads = append(rereads, item.Label)
		}
		if !item.IsResult() || !item.Edits || !item.Failed {
			continue
		}
		// A label ends in the file's name, unless the call names none, as a patch does not.
		file := strings.TrimSuffix(item.Label[strings.LastIndexByte(item.Label, ' ')+1:], "…")
		if item.Label == item.Tool {
			file = ""
		}
		mayName := func(label string) bool { return strings.Contains(label, file) || strings.Contains(label, "…") }
		if strings.Contains(string(j.Arguments), file) && !slices.ContainsFunc(rereads, mayName) {
			return true
		}
	}
	return false
}
