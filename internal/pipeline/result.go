package pipeline

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/ledger"
	"github.com/ibid/ibid/internal/stored"
	"github.com/ibid/ibid/internal/toolcall"
	"github.com/ibid/ibid/tokens"
)

// result is a request to transform, with what can be worked out before taking
// the context's lock.
type result struct {
	*ibidv1.TransformToolResultRequest
	call toolcall.Call
	// blocks are the text blocks, and text is those joined by newlines.
	blocks []string
	text   string
	digest []byte
	// plain is what the host would deliver without ibid.
	plain delivery
}

func newResult(request *ibidv1.TransformToolResultRequest, counter *tokens.Counter) (*result, error) {
	r := &result{TransformToolResultRequest: request, call: toolcall.Read(request.GetTool(), request.GetArguments())}
	hash, size := sha256.New(), 0
	for _, block := range request.GetContent() {
		if size += len(block.GetText()); size > ibidv1.MaxResultBytes {
			return nil, fmt.Errorf("%w: the result is over %d MiB", ErrInvalid, ibidv1.MaxResultBytes>>20)
		}
		if isText(block) {
			r.blocks = append(r.blocks, string(block.GetText()))
			hash.Write(binary.AppendUvarint(nil, uint64(len(block.GetText()))))
			hash.Write(block.GetText())
		}
	}
	if request.GetFirstLine() > 0 && len(r.blocks) != 1 {
		return nil, fmt.Errorf("%w: first_line needs exactly one text block, not %d", ErrInvalid, len(r.blocks))
	}
	r.text, r.digest = strings.Join(r.blocks, "\n"), hash.Sum(nil)
	r.plain = deliver(r.blocks, request.GetFirstLine(), request.GetSizeCap(), counter)
	return r, nil
}

// retries reports whether r, which may be nil, asks once more for this pending reply.
func (r *result) retries(reply *ledger.Item) bool {
	return r != nil && reply.CallId != "" && reply.CallId == shortID(r.GetCallId()) && bytes.Equal(reply.Reply.GetContentDigest(), r.digest)
}

// input is the call's arguments as a text in the context.
func (r *result) input() *ibidv1.Item {
	return &ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT, CallId: r.GetCallId(), Tool: r.GetTool(), Text: r.GetArguments()}
}

func isText(block *ibidv1.Block) bool {
	_, ok := block.GetKind().(*ibidv1.Block_Text)
	return ok
}

// starts returns where each text block begins in the joined text.
func (r *result) starts() []int {
	starts := make([]int, len(r.blocks))
	for i := 1; i < len(r.blocks); i++ {
		starts[i] = starts[i-1] + len(r.blocks[i-1]) + 1
	}
	return starts
}

func (r *result) folded(folds []*stored.Fold) []string {
	blocks := r.starts()
	texts := make([]string, len(blocks))
	for i, start := range blocks {
		texts[i] = applyFolds(r.blocks[i], start, folds)
	}
	return texts
}

// respond builds the answer from the record alone, so a retry gets the same bytes.
func (r *result) respond(item *stored.Item) *ibidv1.TransformToolResultResponse {
	reply := item.GetReply()
	response := &ibidv1.TransformToolResultResponse{
		PassReason: ibidv1.PassReason(reply.GetPassReason()),
		Receipt:    item.GetReceipt(),
		TokensIn:   reply.GetTokensIn(),
		TokensOut:  item.GetTokens(),
		FirstLine:  reply.GetFirstLine(),
		Stages: []*ibidv1.StageCount{
			{Stage: "dedup", TokensIn: reply.GetTokensIn(), TokensOut: item.GetTokens() - reply.GetTokensFoldable()},
		},
	}
	folds := reply.GetFolds()
	if len(folds) == 0 {
		return response
	}
	texts, start := r.folded(folds), uint32(0)
	for i, block := range r.GetContent() {
		if isText(block) {
			end := start + uint32(len(block.GetText()))
			for ; len(folds) > 0 && folds[0].End <= end; folds = folds[1:] {
				response.References = append(response.References, &ibidv1.Reference{
					Id: folds[0].Id, Marker: folds[0].Marker, Block: uint32(i), Start: folds[0].Start - start, End: folds[0].End - start,
					Text: []byte(r.text[folds[0].Start:folds[0].End]),
				})
			}
			block, texts, start = &ibidv1.Block{Kind: &ibidv1.Block_Text{Text: []byte(texts[0])}}, texts[1:], end+1
		}
		response.Content = append(response.Content, block)
	}
	return response
}
