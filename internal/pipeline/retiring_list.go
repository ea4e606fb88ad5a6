package pipeline

import (
	"context"
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// Retired is the answer to [Pipeline.Retire].
type Retired struct {
	Standing
	// Batch is nil if none goes. Its indexes are those of the held texts.
	Batch *llm.Batch
	// Replaced has, for each of its rewrites, the digest of the text before.
	Replaced [][]byte
	// Tokens is how much smaller it makes the context.
	Tokens int64
}

// Retire applies evidence, and takes what the context then holds for a request that is about
// to leave. It is for a caller that passes on each result as it is made, and keeps a batch itself.
func (p *Pipeline) Retire(ctx context.Context, target Target, evidence Evidence) (Retired, error) {
	s, err := p.newScope(target)
	if err != nil {
		return Retired{}, err
	}
	var retired Retired
	err = p.transact(ctx, s.header, func(t *txn) error {
		m, err := newMeter(ctx, t, s)
		if err != nil {
			return err
		}
		in, done := p.newIntake(ctx, t, s, nil)
		defer done()
		retired = Retired{}
		wanted := in.applyEvidence(evidence)
		if len(wanted) == 0 && s.retires() && t.textRefused == stored.NoReason {
			retired, err = retireHeld(ctx, in)
		}
		retired.Standing = m.standing(wanted)
		return err
	})
	return retired, err
}

func retireHeld(ctx context.Context, in *intake) (Retired, error) {
	t := in.txn
	held := slices.Clone(t.ledger.Held())
	d := &departure{intake: in, beginsTurn: endsWithPrompt(held), wayBack: waysBack[llm.ExpandTool]}
	d.read = func(ctx context.Context, index int) (blocks, error) {
		texts, err := t.readTexts(ctx, held[index:index+1])
		if err != nil || texts[0] == "" {
			return nil, err
		}
		return blocks{asDelivered(texts[0], held[index].Reply)}, nil
	}
	standins, err := d.retireIfDue(ctx, nil)
	if err != nil || len(standins) == 0 {
		return Retired{}, err
	}
	retired := Retired{Batch: &llm.Batch{Last: len(held) - 1}}
	for _, s := range standins {
		retired.Batch.Rewrites = append(retired.Batch.Rewrites, llm.Rewrite{Index: s.index, Blocks: s.blocks})
		retired.Replaced = append(retired.Replaced, held[s.index].Digest)
		retired.Tokens += int64(held[s.index].Tokens) - int64(s.tokens)
	}
	if d.voidsThinking() {
		retired.Batch.WithoutThinking = []llm.Stretch{{After: standins[0].index, Before: retired.Batch.Last}}
	}
	_, err = d.commitBatch(standins, func(s standin, replaced *ledger.Item) Shown {
		shown := Shown{Text: []byte(s.blocks.joined())}
		if !s.retired {
			// Later markers name it by the digests that it had.
			former := slices.Clip(replaced.Origin.GetFormerDigests())
			shown.origin = &stored.Origin{FormerDigests: append(former, replaced.Digest)}
		}
		return shown
	})
	return retired, err
}

// endsWithPrompt is [llm.Conversation.EndsWithPrompt] for held items.
func endsWithPrompt(held []*ledger.Item) bool {
	var c llm.Conversation
	for _, item := range held {
		c.Messages = append(c.Messages, llm.Message{Kind: llm.Kind(item.Kind)})
	}
	return c.EndsWithPrompt()
}
