package pipeline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/store"
)

const maxIDBytes = 128

// weigh applies evidence, then the prune rule. incoming is the result that is
// about to join the context, or nil. It returns the positions in the live list
// whose text is wanted.
func (u *update) weigh(evidence *ibidv1.Evidence, incoming *result) (wanted []uint32) {
	u.sources.trim(&u.ledger)
	idle := u.ledger.IdleAt(u.now)
	if evidence.GetLost() && !u.holdsOnlyWhatFollowsLoss(evidence, incoming) {
		for _, receipt := range evidence.GetConfirmedBeforeLoss() {
			u.arrive(&ibidv1.Item{Receipt: receipt})
		}
		u.apply(&stored.Change{Kind: &stored.Change_Lose{Lose: true}})
		u.commit.Restart = true
	}
	for _, item := range evidence.GetArrived() {
		u.arrive(item)
	}
	if live := evidence.GetLive(); live != nil {
		wanted = u.holdExactly(live.GetItems())
	}
	u.honourPruneRule(idle, int64(evidence.GetContextTokens()), incoming)
	return wanted
}

// holdsOnlyWhatFollowsLoss reports whether the request itself restates all that
// the context has, as when it is sent again. To apply its loss once more would
// count those texts twice, and give a retry other bytes.
func (u *update) holdsOnlyWhatFollowsLoss(evidence *ibidv1.Evidence, incoming *result) bool {
	if slices.ContainsFunc(u.ledger.Pending(), func(item *ledger.Item) bool { return !incoming.retries(item) }) {
		return false
	}
	restated := map[*ledger.Item]bool{}
	for _, item := range evidence.GetArrived() {
		if item.Text != nil {
			restated[u.ledger.WithReceipt(shortID(item.GetReceipt()))] = true
		}
	}
	shown := slices.Clone(evidence.GetLive().GetItems())
	if len(u.ledger.Pending()) > 0 && incoming.GetArgumentsAreSource() {
		shown = append(shown, incoming.input())
	}
	digests := map[string]bool{}
	for _, item := range shown {
		if item.Text != nil {
			digests[string(digestOf(item))] = true
		}
	}
	return !slices.ContainsFunc(u.ledger.Held(), func(item *ledger.Item) bool { return !restated[item] && !digests[string(item.Digest)] })
}

func (u *update) arrive(item *ibidv1.Item) {
	receipt, digest := shortID(item.GetReceipt()), digestOf(item)
	asSent := func(known *ledger.Item) bool { return len(digest) == 0 || bytes.Equal(digest, known.Digest) }
	if held := u.ledger.WithReceipt(receipt); held != nil {
		if !asSent(held) {
			u.correct(held, item)
		}
		return
	}
	sent := u.lastPending(func(p *ledger.Item) bool { return p.Receipt == receipt })
	if sent == nil && item.Text != nil && item.GetCallId() != "" {
		// A hook that is a new process each time has the text, and not the receipt.
		sent = u.lastPending(func(p *ledger.Item) bool {
			return p.Kind == kindOf(item) && p.CallId == shortID(item.GetCallId()) && asSent(p)
		})
	}
	if sent != nil && asSent(sent) {
		u.confirm(sent)
	} else if item.Text != nil && (sent != nil || !u.confirmedBy(item, digest)) {
		u.addText(item, sent)
	}
}

// confirmedBy reports whether a shown result has confirmed its reply already. The
// reply kept its own receipt, so only this tells that the evidence came twice.
func (u *update) confirmedBy(shown *ibidv1.Item, digest []byte) bool {
	callID := shortID(shown.GetCallId())
	return callID != "" && kindOf(shown) == int32(ibidv1.ItemKind_ITEM_KIND_RESULT) && slices.ContainsFunc(u.ledger.Held(), func(held *ledger.Item) bool {
		return held.Reply != nil && held.CallId == callID && bytes.Equal(held.Digest, digest)
	})
}

// correct puts what really arrived in the place of an item that was confirmed too soon.
func (u *update) correct(held *ledger.Item, shown *ibidv1.Item) {
	items := slices.Clone(u.ledger.Held())
	at := slices.Index(items, held)
	if items[at] = nil; shown.Text != nil {
		items[at] = u.addText(shown, held)
	}
	u.list(items)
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

// addText holds a text that the caller showed. replaced is the item that it takes
// the place of, if the caller said.
func (u *update) addText(shown *ibidv1.Item, replaced *ledger.Item) *ledger.Item {
	text := string(shown.GetText())
	found := u.examiner.examine(shown.GetTool(), text, argumentsOf(shown))
	item := &stored.Item{
		Number: u.ledger.NextNumber(), Kind: kindOf(shown), Digest: digestOf(shown),
		CallId: shortID(shown.GetCallId()), Receipt: shortID(shown.GetReceipt()),
		Tokens: uint32(found.tokens),
	}
	nameable := true
	switch ibidv1.ItemKind(item.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		item.Tool, item.Label, item.Secret = found.call.Tool, found.call.Label, found.call.Secret
		item.Prefixes = storedPrefixes(found.call.Prefixes)
	case ibidv1.ItemKind_ITEM_KIND_RESULT:
		if replaced == nil {
			replaced = u.lastPending(func(p *ledger.Item) bool { return ledger.IdentityOf(p.Item) == ledger.IdentityOf(item) })
		}
		call := u.callOf(shown, found.call, replaced)
		item.Tool, item.Label, item.Secret = call.Tool, call.Label, call.Secret
		item.Prefixes = call.Prefixes
		item.MarkerIds, item.Introduces = dedup.MarkerIDs(text), dedup.Introduces(text)
	case ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE:
	default:
		nameable = false
	}
	item.Secret = item.Secret || replaced != nil && replaced.Secret || found.secret

	switch {
	case replaced == nil:
		// Of a text that was changed in place, only its growth is new.
		u.commit.Spent += int64(item.Tokens - min(item.Tokens, u.ledger.DroppedTokens(ledger.IdentityOf(item))))
	case u.ledger.Item(replaced.Number) != nil:
		u.commit.Spent += int64(item.Tokens) - int64(replaced.Tokens)
	default:
		u.apply(&stored.Change{Kind: &stored.Change_Withdraw{Withdraw: replaced.Number}})
		u.commit.Spent += int64(item.Tokens) - int64(replaced.Reply.GetTokensIn())
	}
	withinReach := len(text) >= dedup.MinSourceBytes && int64(item.Tokens) <= u.horizon
	if nameable && withinReach && !item.Secret && fitsLimits(shown.GetText()) {
		u.keepText(item, text, text)
	}
	u.apply(&stored.Change{Kind: &stored.Change_Add{Add: item}})
	return u.ledger.Item(item.Number)
}

// callOf describes a shown result's call. Where the arguments are left out, what
// is already known of the call still keeps a secret from being stored.
func (u *update) callOf(shown *ibidv1.Item, call toolcall.Call, replaced *ledger.Item) ledger.Call {
	known := u.ledger.Call(shortID(shown.GetCallId()))
	if replaced != nil {
		known.Tool, known.Label = replaced.Tool, replaced.Label
		known.Prefixes = storedPrefixes(prefixesOf(replaced.Item))
	}
	if len(shown.GetArguments()) == 0 && known.Tool != "" && (shown.GetTool() == "" || call.Tool == known.Tool) {
		return known
	}
	return ledger.Call{
		Tool: call.Tool, Label: call.Label, Prefixes: storedPrefixes(call.Prefixes),
		Secret: call.Secret || len(shown.GetArguments()) == 0 && known.Secret,
	}
}

// keepText stores an item's text. delivered is that text as a source.
func (u *update) keepText(item *stored.Item, text, delivered string) []store.Chunk {
	if u.noText != folded {
		return nil
	}
	chunks := u.keep(text)
	item.Chunks = addressesOf[uint64](chunks)
	if int64(item.Tokens) <= u.horizon {
		u.sources.remember(item, delivered)
	}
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

// argumentsOf returns those of the call that an item is, or is the result of.
func argumentsOf(item *ibidv1.Item) []byte {
	if item.GetKind() == ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT {
		return item.GetText()
	}
	return item.GetArguments()
}

// digestOf trusts the text over a digest that came with it.
func digestOf(item *ibidv1.Item) []byte {
	if item.Text == nil {
		return shortDigest(item.GetDigest())
	}
	digest := sha256.Sum256(item.GetText())
	return shortDigest(digest[:])
}

// shortDigest is what is kept of a SHA-256. Digests do not compress, and every item has one.
func shortDigest(digest []byte) []byte {
	if len(digest) != sha256.Size {
		return digest
	}
	return digest[:sha256.Size/2]
}

// shortID makes an id that the caller chose fit to record, without refusing the
// evidence it came in.
func shortID(id string) string {
	if len(id) <= maxIDBytes && utf8.ValidString(id) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])
}
