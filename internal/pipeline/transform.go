package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// receiptLength gives 80 random bits, for a name that only one context must tell apart.
const receiptLength = 16

// Transform runs one tool result through the stages, and records the reply as pending.
func (p *Pipeline) Transform(ctx context.Context, tenant string, request *ibidv1.TransformToolResultRequest) (*ibidv1.TransformToolResultResponse, error) {
	s, err := p.newScope(tenant, request)
	if err != nil {
		return nil, err
	}
	r, err := s.newResult(ctx, request)
	if err != nil {
		return nil, err
	}
	var response *ibidv1.TransformToolResultResponse
	err = p.update(ctx, s, func(u *update) error {
		if err := u.loadDay(ctx); err != nil {
			return err
		}
		wanted := u.weigh(request.GetEvidence(), r)
		if request.GetEvidence().GetLive() != nil {
			if _, err := u.renewMarkers(ctx); err != nil {
				return err
			}
		}
		item, blocks, err := u.answer(ctx, r)
		if err != nil {
			return err
		}
		response = r.respond(item, blocks)
		response.Wanted, response.KeepOriginal = wanted, response.Redacted && s.config.Redact.KeepOriginal
		response.Redacting = s.config.Redact.Enabled
		// The reply is on record at its full size.
		response.Budget = u.budget(int64(response.TokensOut), int64(response.TokensOut)-int64(response.TokensIn))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// answer returns the item for r's reply, the earlier one if this is a retry, and
// the blocks that dedup got.
func (u *update) answer(ctx context.Context, r *result) (*stored.Item, []string, error) {
	if earlier := u.lastPending(r.retries); earlier != nil {
		if blocks, ok, err := u.replayable(ctx, r, earlier); err != nil || ok {
			return earlier.Item, blocks, err
		}
		u.apply(&stored.Change{Kind: &stored.Change_Withdraw{Withdraw: earlier.Number}})
		u.commit.Spent -= int64(earlier.Reply.GetTokensIn())
	} else {
		if r.GetArgumentsAreSource() && len(r.GetArguments()) > 0 {
			u.addText(r.input(), nil)
		}
		u.chargeCommand(ctx, r)
	}
	reply := &stored.Reply{
		RunId: shortID(r.GetRunId()), CallHash: r.call.Hash, ContentDigest: r.digest,
		TokensIn: uint32(r.plain.tokens), Lines: uint32(strings.Count(r.base.text, "\n")),
	}
	d, err := u.shorten(ctx, r, reply)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, nil, err
	}
	item, err := u.recordReply(r, reply, u.annotate(r, d))
	return item, d.blocks, err
}

// replayable returns the blocks of an earlier reply, if its bytes are still right:
// its sources last, and it hides what must now be hidden.
func (u *update) replayable(ctx context.Context, r *result, earlier *ledger.Item) (blocks []string, ok bool, err error) {
	if redacts(r.base.stages) != redacts(earlier.Reply.GetStages()) {
		return nil, false, nil
	}
	if intact, err := u.sourcesRemain(ctx, earlier); err != nil || !intact {
		return nil, false, err
	}
	if len(earlier.Reply.GetBlockSizes()) == 0 {
		return r.base.blocks, len(r.base.stages) == 0, nil
	}
	texts, err := u.readTexts(ctx, []*ledger.Item{earlier})
	if err != nil || texts[0] == "" {
		return nil, false, err
	}
	start := uint32(0)
	for _, size := range earlier.Reply.GetBlockSizes() {
		blocks, start = append(blocks, texts[0][start:start+size]), start+size+1
	}
	return blocks, true, nil
}

func redacts(stages []*stored.Stage) bool {
	return len(stages) > 0 && stages[0].GetName() == redactStage
}

func (u *update) recordReply(r *result, reply *stored.Reply, d draft) (*stored.Item, error) {
	reply.Stages, reply.Folds, reply.Note, reply.Gaps = d.stages, d.folds, d.note, uint32(len(d.gaps))
	reply.FirstLine, reply.Cut = d.firstLine, d.out.cut
	if r.failed != r.GetIsError() {
		reply.IsError = &r.failed
	}
	rewritten := slices.ContainsFunc(d.stages, func(s *stored.Stage) bool { return s.Name != dedupStage && s.Name != annotateStage })
	for i := 0; rewritten && i < len(d.blocks); i++ {
		reply.BlockSizes = append(reply.BlockSizes, uint32(len(d.blocks[i])))
	}
	delivered := survivors(d.out.text, d.out.cut)
	digest := sha256.Sum256([]byte(delivered))
	item := &stored.Item{
		Number: u.ledger.NextNumber(), Kind: int32(ibidv1.ItemKind_ITEM_KIND_RESULT),
		Tool: r.call.Tool, Label: r.call.Label, CallId: shortID(r.GetCallId()), Receipt: rand.Text()[:receiptLength],
		Digest: shortDigest(digest[:]), Tokens: uint32(d.out.tokens), Introduces: d.introduces, Reply: reply, Secret: r.secret,
		Prefixes: storedPrefixes(r.call.Prefixes),
	}
	for _, g := range d.gaps {
		item.MarkerIds = append(item.MarkerIds, g.ID)
	}
	for _, fold := range d.folds {
		item.MarkerIds = append(item.MarkerIds, fold.Id)
	}
	if !item.Secret && (len(d.text) >= dedup.MinSourceBytes || rewritten) {
		if err := u.keepReferences(r, d, item, u.keepText(item, d.text, delivered)); err != nil {
			return nil, err
		}
	}
	u.apply(&stored.Change{Kind: &stored.Change_Add{Add: item}})
	// Until the reply is confirmed, the model may as well have got the original.
	u.commit.Spent += int64(r.plain.tokens)
	return item, nil
}
