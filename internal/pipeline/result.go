package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stage/command"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/tokens"
)

// result is a request to transform, with what can be worked out before taking
// the context's lock.
type result struct {
	*ibidv1.TransformToolResultRequest
	counter *tokens.Counter
	call    toolcall.Call
	policy  config.Policy
	digest  []byte
	// plain is what the host would deliver without ibid.
	plain delivery
	// base has been through the stages that the user switched on and that apply
	// whatever they cost: redaction and the user's command.
	base   draft
	failed bool
	// secret means that the text may not be stored.
	secret bool
}

func (s scope) newResult(ctx context.Context, request *ibidv1.TransformToolResultRequest) (*result, error) {
	if err := cmp.Or(checkLimits(request), ctx.Err()); err != nil {
		return nil, err
	}
	r := &result{TransformToolResultRequest: request, counter: s.counter, failed: request.GetIsError()}
	var blocks []string
	hash := sha256.New()
	for _, block := range request.GetContent() {
		if isText(block) {
			blocks = append(blocks, string(block.GetText()))
			hash.Write(binary.AppendUvarint(nil, uint64(len(block.GetText()))))
			hash.Write(block.GetText())
		}
	}
	if request.GetFirstLine() > 0 && len(blocks) != 1 {
		return nil, fmt.Errorf("%w: first_line needs exactly one text block, not %d", ErrInvalid, len(blocks))
	}
	r.call, r.digest = s.readCall(request.GetTool(), request.GetArguments()), shortDigest(hash.Sum(nil))
	r.policy = s.policyFor(r.call)
	r.plain = deliver(blocks, request.GetFirstLine(), request.GetSizeCap(), s.counter)
	r.base = draft{blocks: blocks, text: strings.Join(blocks, "\n"), firstLine: request.GetFirstLine(), out: r.plain}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if request.GetCannotReplace() {
		r.secret = s.redactor.For(r.call.Path).Finds(r.base.text)
	} else {
		r.base = r.rewritten(r.base, redactStage, s.redactor.For(r.call.Path).Blocks(blocks))
		r.askCommand(ctx, s)
	}
	r.secret = r.secret || r.call.Secret || toolcall.HoldsKey(r.base.text)
	return r, nil
}

func (r *result) askCommand(ctx context.Context, s scope) {
	if r.policy.Profile == config.Observe || r.policy.Exempt || r.call.Expansion || len(r.base.blocks) == 0 ||
		!command.Wants(s.config.Command, config.ResultEvent) {
		return
	}
	event := s.event(config.ResultEvent)
	event.Tool, event.CallID, event.Args, event.Text, event.IsError = r.GetTool(), r.GetCallId(), s.redacted(r.GetArguments()), &r.base.text, r.failed
	answer := command.Ask(ctx, s.config.Command, event)
	if answer.IsError != nil {
		r.failed = *answer.IsError
	}
	if answer.Text != nil && *answer.Text != r.base.text {
		// Providers refuse an empty text block.
		blocks := slices.Repeat([]string{"(see above)"}, len(r.base.blocks))
		blocks[0] = s.redactor.Text(*answer.Text)
		r.base = r.rewritten(r.base, commandStage, blocks)
	}
}

// readBack reports whether the host itself will read the result again.
func (r *result) readBack() bool { return r.call.IsReadBack(r.GetSettings().GetHost()) }

func mapBlocks(blocks []string, change func(string) string) []string {
	changed := make([]string, len(blocks))
	for i, text := range blocks {
		changed[i] = change(text)
	}
	return changed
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
