package pipeline

import (
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// The stages, in the order of the chain.
const (
	redactStage   = "redact"
	commandStage  = "command"
	tidyStage     = "tidy"
	leanStage     = "lean"
	dedupStage    = "dedup"
	annotateStage = "annotate"
)

// draft is a result as the stages so far have left it. A stage returns a changed
// copy, so any draft can still be sent if a later one is no good.
type draft struct {
	// blocks are the text blocks before folding, and text is those joined by newlines.
	blocks []string
	text   string
	stages []*stored.Stage
	gaps   []gap
	// references and folds describe the same spans of text, in the same order.
	references []dedup.Reference
	folds      []*stored.Fold
	note       *stored.Fold
	// introduces means that one of its markers says what markers are.
	introduces bool
	firstLine  uint32
	// out is what the host will make of it.
	out delivery
}

// rewritten is d with other blocks.
func (r *result) rewritten(d draft, stage string, blocks []string) draft {
	if slices.Equal(blocks, d.blocks) {
		return d
	}
	d.blocks, d.text = blocks, strings.Join(blocks, "\n")
	return r.after(stage, d)
}

// after counts d, which stage has just changed.
func (r *result) after(stage string, d draft) draft {
	d.out = deliver(spliced(d.blocks, d.folds, d.note), d.firstLine, r.GetSizeCap(), r.counter)
	d.stages = append(slices.Clip(d.stages), &stored.Stage{Name: stage, TokensOut: uint32(d.out.tokens)})
	return d
}

// starts returns where each block begins in the joined text.
func starts(blocks []string) []int {
	starts := make([]int, len(blocks))
	for i := 1; i < len(blocks); i++ {
		starts[i] = starts[i-1] + len(blocks[i-1]) + 1
	}
	return starts
}

// spliced returns the blocks with the markers and the note, which may be nil, put in.
func spliced(blocks []string, folds []*stored.Fold, note *stored.Fold) []string {
	if note != nil {
		folds = append(slices.Clip(folds), note)
	}
	texts := make([]string, len(blocks))
	for i, start := range starts(blocks) {
		texts[i] = applyFolds(blocks[i], start, folds)
	}
	return texts
}

// respond builds the answer from the record and the blocks that dedup got, so a
// retry gets the same bytes.
func (r *result) respond(item *stored.Item, blocks []string) *ibidv1.TransformToolResultResponse {
	reply := item.GetReply()
	response := &ibidv1.TransformToolResultResponse{
		PassReason: ibidv1.PassReason(reply.GetPassReason()), Receipt: item.GetReceipt(),
		TokensIn: reply.GetTokensIn(), TokensOut: item.GetTokens(), FirstLine: reply.GetFirstLine(), IsError: reply.IsError,
	}
	tokens := reply.GetTokensIn()
	stages := reply.GetStages()
	if foldable := reply.GetTokensFoldable(); foldable > 0 {
		stages = append(slices.Clip(stages), &stored.Stage{Name: dedupStage, TokensOut: item.GetTokens() - foldable})
	}
	for _, stage := range stages {
		response.Stages = append(response.Stages, &ibidv1.StageCount{Stage: stage.GetName(), TokensIn: tokens, TokensOut: stage.GetTokensOut()})
		response.Redacted, tokens = response.Redacted || stage.GetName() == redactStage, stage.GetTokensOut()
	}
	if len(reply.GetStages()) == 0 {
		return response
	}
	folds, texts, start := reply.GetFolds(), spliced(blocks, reply.GetFolds(), reply.GetNote()), uint32(0)
	for i, block := range r.GetContent() {
		if isText(block) {
			end := start + uint32(len(blocks[0]))
			for ; len(folds) > 0 && folds[0].End <= end; folds = folds[1:] {
				from, to := folds[0].Start-start, folds[0].End-start
				response.References = append(response.References, &ibidv1.Reference{
					Id: folds[0].Id, Marker: folds[0].Marker, Block: uint32(i), Start: from, End: to, Text: []byte(blocks[0][from:to]),
				})
			}
			block = &ibidv1.Block{Kind: &ibidv1.Block_Text{Text: []byte(texts[0])}}
			blocks, texts, start = blocks[1:], texts[1:], end+1
		}
		response.Content = append(response.Content, block)
	}
	return response
}
