package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// intake applies a request's evidence to the ledger.
type intake struct {
	txn      *txn
	scope    *scope
	examiner *examiner
	// incoming are the results that are about to join the context.
	incoming []*job
}

// newIntake also returns a function to call once the transaction's work is done.
func (p *Pipeline) newIntake(ctx context.Context, t *txn, s *scope, incoming []*job) (*intake, func()) {
	patience, losePatience := patienceOf(ctx)
	if t.followsAbandoned {
		// This request probably brings the same evidence, which took too long.
		losePatience()
	}
	e := &examiner{scope: s, large: p.large, incoming: incoming, spare: spareBytes, patience: patience}
	return &intake{txn: t, scope: s, examiner: e, incoming: incoming}, losePatience
}

// applyEvidence also applies the prune rule. It returns the positions in the live list
// whose text is wanted.
func (in *intake) applyEvidence(evidence Evidence) (wanted []uint32) {
	t := in.txn
	t.sources.trim(&t.ledger)
	idle := t.ledger.IdleAt(t.now)
	if evidence.Lost && !in.holdsOnlyWhatFollowsLoss(evidence) {
		for _, receipt := range evidence.ConfirmedBeforeLoss {
			in.arrive(Shown{Kind: stored.Result, Receipt: receipt})
		}
		t.apply(stored.Lose())
		t.commit.Restart = true
	}
	for _, shown := range evidence.Arrived {
		in.arrive(shown)
	}
	if evidence.HasLive {
		wanted = in.holdExactly(evidence.Live)
	}
	in.applyPruneRule(idle, evidence.ContextTokens)
	return wanted
}

// isRetried reports whether an incoming result asks once more for this pending reply.
func (in *intake) isRetried(pending *ledger.Item) bool {
	return slices.ContainsFunc(in.incoming, func(j *job) bool { return j.retries(pending) })
}

// holdsOnlyWhatFollowsLoss reports whether the request itself restates all that
// the context has, as when it is sent again. To apply its loss once more would
// count those texts twice, and give a retry other bytes.
func (in *intake) holdsOnlyWhatFollowsLoss(evidence Evidence) bool {
	l := &in.txn.ledger
	for _, pending := range l.Pending() {
		if !in.isRetried(pending) {
			return false
		}
	}
	restated := map[*ledger.Item]bool{}
	for _, shown := range evidence.Arrived {
		if shown.Text != nil {
			restated[l.WithReceipt(shortID(shown.Receipt))] = true
		}
	}
	listed := slices.Clone(evidence.Live)
	for _, j := range in.incoming {
		if j.ArgumentsAreSource && len(l.Pending()) > 0 {
			listed = append(listed, j.input())
		}
	}
	digests := map[string]bool{}
	for _, shown := range listed {
		if shown.Text != nil {
			digests[string(shown.digest())] = true
		}
	}
	isUnstated := func(held *ledger.Item) bool { return !restated[held] && !digests[string(held.Digest)] }
	return !slices.ContainsFunc(l.Held(), isUnstated)
}

func (in *intake) arrive(shown Shown) {
	l := &in.txn.ledger
	receipt, digest := shortID(shown.Receipt), shown.digest()
	isAsSent := func(known *ledger.Item) bool { return len(digest) == 0 || bytes.Equal(digest, known.Digest) }
	if held := l.WithReceipt(receipt); held != nil {
		if !isAsSent(held) {
			in.correct(held, shown)
		}
		return
	}
	sent := l.LastPending(func(p *ledger.Item) bool { return p.Receipt == receipt })
	if sent == nil && shown.Text != nil && shown.CallID != "" {
		// A hook that is a new process each time has the text, and not the receipt.
		sent = l.LastPending(func(p *ledger.Item) bool {
			return p.Is(shown.Kind) && p.CallId == shortID(shown.CallID) && isAsSent(p)
		})
	}
	switch {
	case sent != nil && isAsSent(sent):
		in.confirm(sent)
	case shown.Text == nil:
	case sent != nil || !in.isConfirmed(shown, digest):
		in.addText(shown, sent)
	}
}

// isConfirmed reports whether a shown result has confirmed its reply already. The
// reply kept its own receipt, so only this tells that the evidence came twice.
func (in *intake) isConfirmed(shown Shown, digest []byte) bool {
	callID := shortID(shown.CallID)
	if callID == "" || shown.Kind != stored.Result {
		return false
	}
	return slices.ContainsFunc(in.txn.ledger.Held(), func(held *ledger.Item) bool {
		return held.Reply != nil && held.CallId == callID && bytes.Equal(held.Digest, digest)
	})
}

// correct puts what really arrived in the place of an item that was confirmed too soon.
func (in *intake) correct(held *ledger.Item, shown Shown) {
	items := slices.Clone(in.txn.ledger.Held())
	at := slices.Index(items, held)
	items[at] = nil
	if shown.Text != nil {
		items[at] = in.addText(shown, held)
	}
	in.hold(items)
}

// holdExactly makes the listed texts the context's only ones.
func (in *intake) holdExactly(listed []Shown) (wanted []uint32) {
	found := in.holdKnown(listed)
	for i, shown := range listed {
		switch {
		case found[i] != nil:
		case shown.Text != nil:
			found[i] = in.addText(shown, nil)
		default:
			wanted = append(wanted, uint32(i))
		}
	}
	in.hold(found)
	return wanted
}

// holdKnown keeps only the items that are listed, and returns each listed text's item or nil.
// An item is known by its text; the call id must agree too, so that it keeps its right name.
func (in *intake) holdKnown(listed []Shown) []*ledger.Item {
	type identity struct {
		kind           stored.Kind
		digest, callID string
	}
	l := &in.txn.ledger
	known := map[identity][]*ledger.Item{}
	for _, item := range slices.Concat(l.Held(), l.Pending()) {
		key := identity{stored.Kind(item.Kind), string(item.Digest), item.CallId}
		known[key] = append(known[key], item)
	}
	found := make([]*ledger.Item, len(listed))
	for i, shown := range listed {
		key := identity{shown.Kind, string(shown.digest()), shortID(shown.CallID)}
		twins := known[key]
		if len(twins) == 0 {
			continue
		}
		found[i], known[key] = twins[0], twins[1:]
		if l.Item(found[i].Number) == nil {
			in.confirm(found[i])
		}
	}
	// The others go before any is added, so that a text changed in place is not counted as new.
	in.hold(found)
	return found
}

// hold keeps exactly these items, of which any may be nil.
func (in *intake) hold(items []*ledger.Item) {
	items = slices.DeleteFunc(slices.Clone(items), func(item *ledger.Item) bool { return item == nil })
	if !slices.Equal(items, in.txn.ledger.Held()) {
		in.txn.apply(stored.Hold(ledger.NewListing(items)))
	}
}

// confirm holds a reply, and only now credits what it saved.
func (in *intake) confirm(sent *ledger.Item) {
	in.txn.apply(stored.Confirm(sent.Number))
	in.txn.spend(int64(sent.Tokens) - int64(sent.Reply.GetTokensIn()))
}
