package pipeline

import (
	"bytes"
	"slices"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
)

// job is one result on its way through the stages. A transaction works on a copy, so
// that it can start again.
type job struct {
	Result
	scope  *scope
	call   toolcall.Call
	policy config.Policy
	digest []byte
	// plain is what the host would deliver without ibid.
	plain delivery

	// base has been through the stages that apply whatever they cost: redaction and the
	// user's command. lossless has been through tidy too, and lossy, if set, through lean.
	base, lossless draft
	lossy          *draft
	// best is the draft to send.
	best draft

	failed bool
	// secret means that the text may not be stored.
	secret bool
	// reason says why the result gets no fold.
	reason stored.Reason
	// foldable is what folding would have saved, under the observe profile.
	foldable int
	// ran has a bit for each stage that has had its turn.
	ran uint

	// origin is set for a message of a whole request, and wayBack if it is known what the model has.
	origin  *stored.Origin
	wayBack marker.WayBack
	// isMessage means that the text is a user's message, of which only recalled parts may be folded.
	isMessage bool

	// txn and meter are nil until the context is locked.
	txn   *txn
	meter *meter
}

// draft is a result as some stages have left it.
type draft struct {
	// blocks are the text blocks before folding, and text is those joined.
	blocks blocks
	text   string
	stages []*stored.Stage

	// folds and note point into blocks, and gaps into uncut, which is what lean got.
	folds, note, gaps []marker.Span
	uncut             blocks
	// introduces means that one of the folds says what markers are.
	introduces bool
	firstLine  int
	// out is what the host will make of it.
	out delivery
}

func newJob(s *scope, result Result) *job {
	content := blocks(result.Blocks)
	j := &job{Result: result, scope: s, failed: result.IsError, digest: content.digest()}
	j.call = s.readCall(result.Tool, result.Arguments)
	j.policy = s.policyFor(j.call)
	j.plain = deliver(content, result.FirstLine, result.SizeCap, s.counter)
	j.setBase(draft{blocks: content, text: content.joined(), firstLine: result.FirstLine, out: j.plain})
	return j
}

func (j *job) kind() stored.Kind {
	if j.isMessage {
		return stored.UserMessage
	}
	return stored.Result
}

// setBase makes d the draft that all later stages start from.
func (j *job) setBase(d draft) {
	j.base, j.lossless, j.best = d, d, d
	j.secret = j.call.Secret || toolcall.HoldsKey(d.text)
}

// offer makes d the draft to send, if it is the smallest so far.
func (j *job) offer(d draft) {
	if d.out.tokens < j.best.out.tokens {
		j.best = d
	}
}

// rewritten returns d with the blocks that a stage has made, and whether they differ.
func (j *job) rewritten(d draft, stage string, content blocks) (draft, bool) {
	if slices.Equal(content, d.blocks) {
		return d, false
	}
	d.blocks, d.text = content, content.joined()
	return j.counted(d, stage), true
}

// counted returns d, which a stage has just changed, with its new size.
func (j *job) counted(d draft, stage string) draft {
	d.out = deliver(d.blocks.with(slices.Concat(d.folds, d.note)), d.firstLine, j.SizeCap, j.scope.counter)
	d.stages = append(slices.Clip(d.stages), &stored.Stage{Name: stage, TokensOut: uint32(d.out.tokens)})
	return d
}

// exemption says why no stage may shorten the result.
func (j *job) exemption() stored.Reason {
	switch {
	case j.secret:
		return stored.Secret
	case j.call.Expansion:
		return stored.IsExpansion
	case j.call.Instructions:
		return stored.Instructions
	case j.CannotReplace:
		return stored.CannotReplace
	case j.policy.Exempt || j.call.IsReadBack(j.scope.host):
		return stored.Exempt
	}
	return stored.NoReason
}

// retries reports whether the job asks once more for this pending reply.
func (j *job) retries(pending *ledger.Item) bool {
	sameCall := pending.CallId != "" && pending.CallId == shortID(j.CallID)
	return sameCall && bytes.Equal(pending.Reply.GetContentDigest(), j.digest)
}

// input is the call's arguments as a text in the context.
func (j *job) input() Shown {
	return Shown{Kind: stored.ToolInput, CallID: j.CallID, Tool: j.Tool, Text: j.Arguments}
}
