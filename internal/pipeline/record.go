package pipeline

import (
	"slices"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/store"
)

// recordReply adds the job's best draft to the context as a pending item.
func recordReply(j *job) (*stored.Item, error) {
	t, d := j.txn, j.best
	delivered := survivors(d.out.text, d.out.cut)
	item := &stored.Item{
		Number: t.ledger.NextNumber(), Kind: int32(j.kind()), Receipt: newReceipt(), Origin: j.origin,
		Tool: j.call.Tool, Label: j.call.Label, CallId: shortID(j.CallID), Prefixes: storedPrefixes(j.call.Prefixes),
		Digest: digestOf([]byte(delivered)), Tokens: uint32(d.out.tokens),
		Introduces: d.introduces, Secret: j.secret, Reply: storedReply(j), Edits: j.call.Edits(),
	}
	item.Failed = item.Edits && (j.failed || toolcall.EditFailed(j.base.text))
	if !j.isMessage && !j.CannotReplace {
		item.Retirable = j.scope.retirable(j.call, j.failed, j.Untrusted)
	}
	for _, span := range slices.Concat(d.gaps, d.folds) {
		item.MarkerIds = append(item.MarkerIds, span.ID)
	}
	// A retry needs the text that a stage rewrote, however short it is.
	worthKeeping := len(d.text) >= dedup.MinSourceBytes || len(item.Reply.BlockSizes) > 0
	if worthKeeping && !item.Secret {
		chunks := t.keepItem(item, d.text, delivered)
		if err := recordMarkers(j, item, chunks); err != nil {
			return nil, err
		}
	}
	t.apply(stored.Add(item))
	// Until the reply is confirmed, the model may as well have got the original.
	t.spend(int64(j.plain.tokens))
	return item, nil
}

func storedReply(j *job) *stored.Reply {
	d := j.best
	reply := &stored.Reply{
		RunId: shortID(j.RunID), CallHash: j.call.Hash, ContentDigest: j.digest,
		TokensIn: uint32(j.plain.tokens), TokensFoldable: uint32(j.foldable), PassReason: int32(whyNoMarkers(j)),
		Lines: uint32(countLines(j.base.text)), FirstLine: uint32(d.firstLine), Cut: d.out.cut,
		Stages: d.stages, Folds: d.blocks.foldsOf(d.folds...), Gaps: uint32(len(d.gaps)),
	}
	if len(d.note) > 0 {
		reply.Note = d.blocks.foldsOf(d.note...)[0]
	}
	if j.failed != j.IsError {
		reply.IsError = &j.failed
	}
	rewrites := func(s *stored.Stage) bool { return s.Name != dedupStage && s.Name != annotateStage }
	if slices.ContainsFunc(d.stages, rewrites) {
		reply.BlockSizes = d.blocks.sizes()
	}
	return reply
}

// recordMarkers stores what each of an item's markers stands for. chunks are the item's.
func recordMarkers(j *job, item *stored.Item, chunks []store.Chunk) error {
	if len(item.MarkerIds) == 0 {
		return nil
	}
	t, d := j.txn, j.best
	untrusted := j.Untrusted || j.call.Untrusted || dedup.Fenced(j.base.text)
	starts := d.blocks.starts()
	for i, span := range d.folds {
		reference := referenceOf(span, j.scope.counter.Name(), untrusted)
		reference.Offset = item.Reply.Folds[i].Start
		source, from := item, starts[span.SourceBlock]
		if !span.Above {
			source = t.ledger.Item(span.Source).Item
		}
		reference.SourceDigest, reference.SourceNumber = source.Digest, source.Number
		reference.SourceStart, reference.SourceEnd = uint32(from+span.SourceStart), uint32(from+span.SourceEnd)
		// Hermes numbers every file, inside a JSON envelope.
		surelyNumbered := span.HasGutter && span.Escapes > 0 && j.call.Name == "read_file"
		// Lean drops blank lines and some of the numbers.
		reference.BareInDoubt = span.PrefixInDoubt && !surelyNumbered || len(d.gaps) > 0
		if err := t.keepReference(span.ID, chunks, reference); err != nil {
			return err
		}
	}
	for i, gap := range d.gaps {
		if i == 0 || gap.Block != d.gaps[i-1].Block {
			chunks = t.keep(d.uncut[gap.Block])
		}
		if err := t.keepReference(gap.ID, chunks, referenceOf(gap, j.scope.counter.Name(), untrusted)); err != nil {
			return err
		}
	}
	return nil
}

// AsDelivered makes a reply's text as its reader got it from the text that is stored. Given only the
// beginning of that text, it makes the beginning. It reports false if the host's cut does not fit.
func AsDelivered(text string, reply *stored.Reply) (string, bool) {
	uncut := asDelivered(text, &stored.Reply{
		Folds: reply.GetFolds(), Note: reply.GetNote(), FirstLine: reply.GetFirstLine(),
	})
	cut := reply.GetCut()
	if int(max(cut.GetHead(), cut.GetTail())) > len(uncut) {
		return "", false
	}
	return survivors(uncut, cut), true
}

// replyOf builds the answer from the record and the blocks that dedup got, so that a
// retry gets the same bytes.
func replyOf(item *stored.Item, unfolded blocks, s *scope) Reply {
	record := item.GetReply()
	reply := Reply{
		Reason: stored.Reason(record.GetPassReason()), Receipt: item.GetReceipt(), digest: item.GetDigest(),
		TokensIn: int(record.GetTokensIn()), TokensOut: int(item.GetTokens()), Stages: stageCounts(item),
		FirstLine: int(record.GetFirstLine()), IsError: record.IsError, Redacted: redacts(record.GetStages()),
	}
	reply.KeepOriginal = reply.Redacted && s.config.Redact.KeepOriginal
	if len(record.GetStages()) > 0 {
		reply.Blocks = unfolded.asReplied(record)
		reply.Folds = unfolded.spansOf(record.GetFolds()...)
		reply.Unfolded = unfolded
	}
	return reply
}

// stageCounts also says what dedup would have done, if it only observed.
func stageCounts(item *stored.Item) []StageCount {
	var counts []StageCount
	tokens := int(item.Reply.GetTokensIn())
	for _, stage := range item.Reply.GetStages() {
		counts = append(counts, StageCount{Stage: stage.GetName(), TokensIn: tokens, TokensOut: int(stage.GetTokensOut())})
		tokens = int(stage.GetTokensOut())
	}
	if foldable := item.Reply.GetTokensFoldable(); foldable > 0 {
		counts = append(counts, StageCount{Stage: dedupStage, TokensIn: tokens, TokensOut: int(item.Tokens - foldable)})
	}
	return counts
}
