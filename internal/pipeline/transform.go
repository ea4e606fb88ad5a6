package pipeline

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/stored"
	"github.com/ibid/ibid/internal/toolcall"
)

// shortResult is the size below which a result is read at a glance, and a marker
// would hide more than it saves.
const shortResult = 400

// Transform folds one tool result and records the reply as pending.
func (p *Pipeline) Transform(ctx context.Context, tenant string, request *ibidv1.TransformToolResultRequest) (*ibidv1.TransformToolResultResponse, error) {
	s, err := p.newScope(tenant, request)
	if err != nil {
		return nil, err
	}
	r, err := newResult(request, s.counter)
	if err != nil {
		return nil, err
	}
	var response *ibidv1.TransformToolResultResponse
	err = p.update(ctx, s, func(u *update) error {
		wanted := u.weigh(request.GetEvidence(), r)
		if request.GetEvidence().GetLive() != nil {
			if _, err := u.renewMarkers(ctx); err != nil {
				return err
			}
		}
		item, err := u.answer(ctx, r)
		if err != nil {
			return err
		}
		response = r.respond(item)
		response.Wanted, response.Budget = wanted, u.budget()
		response.Budget.FillTokens += uint64(response.TokensOut)
		response.Budget.SpentTokens -= min(response.Budget.SpentTokens, uint64(response.TokensIn-response.TokensOut))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// answer returns the item for r's reply: the earlier one if this is a retry.
func (u *update) answer(ctx context.Context, r *result) (*stored.Item, error) {
	earlier := u.lastPending(r.retries)
	if earlier != nil {
		// The same bytes are right only while their sources last.
		if intact, err := u.sourcesRemain(ctx, earlier); err != nil || intact {
			return earlier.Item, err
		}
		u.apply(&stored.Change{Kind: &stored.Change_Withdraw{Withdraw: earlier.Number}})
		u.commit.Spent -= int64(earlier.Reply.GetTokensIn())
	} else if r.GetArgumentsAreSource() && len(r.GetArguments()) > 0 {
		u.addText(r.input(), nil)
	}

	f, reason, err := u.decide(ctx, r)
	if err != nil {
		return nil, err
	}
	reply := &stored.Reply{
		RunId: shortID(r.GetRunId()), CallHash: r.call.Hash, ContentDigest: r.digest,
		TokensIn: uint32(r.plain.tokens), Lines: uint32(strings.Count(r.text, "\n")),
	}
	if u.profile == config.Observe && reason == folded {
		reason, reply.TokensFoldable = ibidv1.PassReason_PASS_REASON_OBSERVING, uint32(r.plain.tokens-f.tokens)
	}
	if reason != folded {
		f = folding{delivery: r.plain, firstLine: r.GetFirstLine()}
	}
	reply.PassReason, reply.Folds, reply.FirstLine, reply.Cut = int32(reason), f.folds, f.firstLine, f.cut
	return u.recordReply(r, reply, f)
}

func (u *update) recordReply(r *result, reply *stored.Reply, f folding) (*stored.Item, error) {
	delivered := survivors(f.text, f.cut)
	digest := sha256.Sum256([]byte(delivered))
	item := &stored.Item{
		Number: u.ledger.NextNumber(), Kind: int32(ibidv1.ItemKind_ITEM_KIND_RESULT),
		Tool: r.call.Tool, Label: r.call.Label, CallId: shortID(r.GetCallId()), Receipt: rand.Text(),
		Digest: digest[:], Tokens: uint32(f.tokens), Introduces: f.introduces, Reply: reply,
		Secret: reply.GetPassReason() == int32(ibidv1.PassReason_PASS_REASON_SECRET),
	}
	for _, fold := range f.folds {
		item.MarkerIds = append(item.MarkerIds, fold.Id)
	}
	if !item.Secret && len(r.text) >= dedup.MinSourceBytes {
		if err := u.keepReferences(r, f, item, u.keepText(item, r.text, delivered)); err != nil {
			return nil, err
		}
	}
	u.apply(&stored.Change{Kind: &stored.Change_Add{Add: item}})
	// Until the reply is confirmed, the model may as well have got the original.
	u.commit.Spent += int64(r.plain.tokens)
	return item, nil
}

// folded is the absence of a reason to pass a result through.
const folded = ibidv1.PassReason_PASS_REASON_UNSPECIFIED

func (u *update) exemption(r *result) ibidv1.PassReason {
	switch {
	case r.call.Secret || toolcall.HoldsKey(r.text):
		return ibidv1.PassReason_PASS_REASON_SECRET
	case r.call.Expansion:
		return ibidv1.PassReason_PASS_REASON_EXPANSION
	case r.call.Instructions:
		return ibidv1.PassReason_PASS_REASON_INSTRUCTIONS
	case r.GetCannotReplace():
		return ibidv1.PassReason_PASS_REASON_CANNOT_REPLACE
	case len(r.text) < shortResult:
		return ibidv1.PassReason_PASS_REASON_SHORT
	case u.ledger.BackingOff():
		return ibidv1.PassReason_PASS_REASON_BACKING_OFF
	case u.noText:
		return ibidv1.PassReason_PASS_REASON_HASH_COLLISION
	}
	return folded
}

// decide folds r, or says why it must pass through.
func (u *update) decide(ctx context.Context, r *result) (folding, ibidv1.PassReason, error) {
	if reason := u.exemption(r); reason != folded {
		return folding{}, reason, nil
	}
	f, err := u.fold(ctx, r)
	switch {
	case err != nil || len(f.folds) == 0:
		return f, ibidv1.PassReason_PASS_REASON_NO_REPEAT, err
	case f.cut != nil:
		// The cut could take a marker's source, or half a marker.
		return f, ibidv1.PassReason_PASS_REASON_OVER_SIZE_CAP, nil
	case f.tokens >= r.plain.tokens:
		return f, ibidv1.PassReason_PASS_REASON_NO_GAIN, nil
	}
	if again, err := u.asksAgain(ctx, r, f.folds); err != nil || again {
		return f, ibidv1.PassReason_PASS_REASON_ASKED_AGAIN, err
	}
	return f, folded, nil
}
