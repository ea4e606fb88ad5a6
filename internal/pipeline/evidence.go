package pipeline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/ledger"
	"github.com/ibid/ibid/internal/stored"
	"github.com/ibid/ibid/internal/toolcall"
	"github.com/ibid/ibid/store"
)

const maxIDBytes = 128

// weigh applies evidence, then the prune rule. incoming is the size of a result
// that is about to join the context, or -1. It returns the positions in the live
// list whose text is wanted.
func (u *update) weigh(evidence *ibidv1.Evidence, incoming int64) (wanted []uint32) {
	u.sources.trim(&u.ledger)
	idle := u.ledger.IdleAt(u.now)
	if evidence.GetLost() {
		u.apply(&stored.Change{Kind: &stored.Change_Lose{Lose: true}})
		u.commit.Restart = true
	}
	for _, item := range evidence.GetArrived() {
		u.arrive(item)
	}
	if live := evidence.GetLive(); live != nil {
		wanted = u.holdExactly(live.GetItems())
	}

	size := max(u.ledger.Fill(), int64(evidence.GetContextTokens())) + max(incoming, 0)
	if u.prune != nil && size >= int64(u.prune.GetFromContextTokens()) && idle >= u.prune.GetAfterIdle().AsDuration() {
		// Replies on their way take places among the last results.
		keep := int(u.prune.GetKeepLastResults()) - u.repliesOnTheirWay()
		if incoming >= 0 {
			keep--
		}
		if keep = max(keep, 0); len(u.ledger.Prunable(keep)) > 0 {
			u.apply(&stored.Change{Kind: &stored.Change_PruneKeeping{PruneKeeping: uint32(keep)}})
		}
	}
	return wanted
}

// repliesOnTheirWay counts the pending replies that are newer than every held
// result. Older ones were lost.
func (u *update) repliesOnTheirWay() (count int) {
	var newest uint64
	for _, item := range slices.Backward(u.ledger.Held()) {
		if item.IsResult() {
			newest = item.Number
			break
		}
	}
	for _, item := range u.ledger.Pending() {
		if item.Number >= newest {
			count++
		}
	}
	return count
}

func (u *update) arrive(item *ibidv1.Item) {
	receipt := shortID(item.GetReceipt())
	if u.ledger.HasReceipt(receipt) {
		return
	}
	sent := u.lastPending(func(p *ledger.Item) bool { return p.Receipt == receipt })
	if sent != nil && (item.Text == nil || bytes.Equal(digestOf(item), sent.Digest)) {
		u.confirm(sent)
	} else if item.Text != nil {
		u.addText(item, sent)
	}
}

// holdExactly makes the listed texts the context's only ones. An item is known
// by its text; the call id must agree too, so that it keeps its right name.
func (u *update) holdExactly(listed []*ibidv1.Item) (wanted []uint32) {
	type identity struct {
		kind           int32
		digest, callID string
	}
	known := map[identity][]*ledger.Item{}
	for _, item := range slices.Concat(u.ledger.Held(), u.ledger.Pending()) {
		key := identity{item.Kind, string(item.Digest), item.CallId}
		known[key] = append(known[key], item)
	}
	found := make([]*ledger.Item, len(listed))
	for i, item := range listed {
		key := identity{kindOf(item), string(digestOf(item)), shortID(item.GetCallId())}
		if twins := known[key]; len(twins) > 0 {
			found[i], known[key] = twins[0], twins[1:]
			if u.ledger.Item(twins[0].Number) == nil {
				u.confirm(twins[0])
			}
		}
	}
	// Drop first, so that a text changed in place is not counted as new.
	u.list(found)
	for i, item := range listed {
		if found[i] == nil && item.Text != nil {
			found[i] = u.addText(item, nil)
		} else if found[i] == nil {
			wanted = append(wanted, uint32(i))
		}
	}
	u.list(found)
	return wanted
}

func (u *update) list(items []*ledger.Item) {
	items = slices.DeleteFunc(slices.Clone(items), func(item *ledger.Item) bool { return item == nil })
	if !slices.Equal(items, u.ledger.Held()) {
		u.apply(&stored.Change{Kind: &stored.Change_Hold{Hold: ledger.NewListing(items)}})
	}
}

// confirm holds a reply, and only now credits what it saved.
func (u *update) confirm(sent *ledger.Item) {
	u.apply(&stored.Change{Kind: &stored.Change_Confirm{Confirm: sent.Number}})
	u.commit.Spent += int64(sent.Tokens) - int64(sent.Reply.GetTokensIn())
}

// addText holds a text that the caller showed. sent is the reply that it
// replaces, if the caller said.
func (u *update) addText(shown *ibidv1.Item, sent *ledger.Item) *ledger.Item {
	text := string(shown.GetText())
	item := &stored.Item{
		Number: u.ledger.NextNumber(), Kind: kindOf(shown), Digest: digestOf(shown),
		CallId: shortID(shown.GetCallId()), Receipt: shortID(shown.GetReceipt()),
		Tokens: uint32(u.counter.Count(text)),
	}
	secret := toolcall.HoldsKey(text)
	switch ibidv1.ItemKind(item.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		call := toolcall.Read(shown.GetTool(), shown.GetText())
		item.Tool, item.Label, secret = call.Tool, call.Label, secret || call.Secret
	case ibidv1.ItemKind_ITEM_KIND_RESULT:
		call := toolcall.Read(shown.GetTool(), shown.GetArguments())
		item.Tool, item.Label, secret = call.Tool, call.Label, secret || call.Secret
		item.MarkerIds, item.Introduces = dedup.MarkerIDs(text), dedup.Introduces(text)
		if sent == nil {
			sent = u.lastPending(func(p *ledger.Item) bool { return ledger.IdentityOf(p.Item) == ledger.IdentityOf(item) })
		}
	}

	switch {
	case sent != nil:
		u.apply(&stored.Change{Kind: &stored.Change_Withdraw{Withdraw: sent.Number}})
		u.commit.Spent += int64(item.Tokens) - int64(sent.Reply.GetTokensIn())
		secret = secret || sent.Reply.GetPassReason() == int32(ibidv1.PassReason_PASS_REASON_SECRET)
		if shown.GetTool() == "" {
			item.Tool, item.Label = sent.Tool, sent.Label
		}
	case !u.ledger.WasDropped(ledger.IdentityOf(item)):
		u.commit.Spent += int64(item.Tokens)
	}
	if !secret && len(text) >= dedup.MinSourceBytes && len(text) <= ibidv1.MaxResultBytes {
		u.keepText(item, text, text)
	}
	u.apply(&stored.Change{Kind: &stored.Change_Add{Add: item}})
	return u.ledger.Item(item.Number)
}

// keepText stores an item's text. delivered is that text as a source.
func (u *update) keepText(item *stored.Item, text, delivered string) []store.Chunk {
	if u.noText {
		return nil
	}
	chunks := u.keep(text)
	item.Chunks = addressesOf[uint64](chunks)
	u.sources.remember(item, delivered)
	return chunks
}

func (u *update) lastPending(match func(*ledger.Item) bool) *ledger.Item {
	for _, item := range slices.Backward(u.ledger.Pending()) {
		if match(item) {
			return item
		}
	}
	return nil
}

func kindOf(item *ibidv1.Item) int32 {
	return int32(cmp.Or(item.GetKind(), ibidv1.ItemKind_ITEM_KIND_RESULT))
}

// digestOf trusts the text over a digest that came with it.
func digestOf(item *ibidv1.Item) []byte {
	if item.Text == nil {
		return item.GetDigest()
	}
	digest := sha256.Sum256(item.GetText())
	return digest[:]
}

// shortID bounds an id that the caller chose, without refusing the evidence it came in.
func shortID(id string) string {
	if len(id) <= maxIDBytes {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])
}
