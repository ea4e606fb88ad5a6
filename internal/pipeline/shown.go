package pipeline

import (
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/internal/text/view"
)

// digest trusts the text over a digest that came with it.
func (s Shown) digest() []byte {
	if s.Text == nil {
		return shortDigest(s.Digest)
	}
	return digestOf(s.Text)
}

// callArguments returns those of the call that the text is, or is the result of.
func (s Shown) callArguments() []byte {
	if s.Kind == stored.ToolInput {
		return s.Text
	}
	return s.Arguments
}

// addText holds a text that the caller showed. replaced is the item that it takes
// the place of, if the caller said.
func (in *intake) addText(shown Shown, replaced *ledger.Item) *ledger.Item {
	t, text := in.txn, string(shown.Text)
	found := in.examiner.examine(shown.Tool, text, shown.callArguments())
	item := &stored.Item{
		Number: t.ledger.NextNumber(), Kind: int32(shown.Kind), Digest: shown.digest(),
		CallId: shortID(shown.CallID), Receipt: shortID(shown.Receipt), Tokens: uint32(found.tokens),
		Origin: shown.origin,
	}
	var call ledger.Call
	switch shown.Kind {
	case stored.ToolInput:
		call = recordedCall(found.call)
	case stored.Result:
		if replaced == nil {
			identity := ledger.IdentityOf(item)
			replaced = t.ledger.LastPending(func(p *ledger.Item) bool { return ledger.IdentityOf(p.Item) == identity })
		}
		call = in.callOf(shown, found.call, replaced)
		item.MarkerIds, item.Introduces = dedup.MarkerIDs(text), dedup.Introduces(text)
		item.Retirable = in.retirableOf(shown, found.call, replaced)
	}
	if shown.origin != nil {
		item.MarkerIds = shown.markerIDs
		item.Introduces = len(shown.markerIDs) > 0 && marker.Introduces(text)
	}
	item.Tool, item.Label, item.Prefixes = call.Tool, call.Label, call.Prefixes
	item.Edits = call.Edits
	item.Failed = item.Edits && shown.Kind == stored.Result && toolcall.EditFailed(text)
	item.Secret = call.Secret || found.secret || replaced != nil && replaced.Secret
	in.account(item, replaced)

	// A marker could not name a kind of text that a later release has added.
	nameable := stored.Result <= shown.Kind && shown.Kind <= stored.AssistantMessage
	// However short an edit is, its lines must stay visible when the file is read again.
	isEdit := item.Edits && shown.Kind == stored.ToolInput
	// A batch may have to give a marker its text back.
	hasMarkers := len(item.MarkerIds) > 0
	withinReach := (len(text) >= dedup.MinSourceBytes || isEdit || hasMarkers) && int64(item.Tokens) <= t.horizon
	// A rewritten message must be sent the same way again, whether or not it can be a source.
	isRewrite := len(item.Origin.GetBlockSizes()) > 0
	if (nameable && withinReach || isRewrite) && !item.Secret && fitsLimits(text) {
		t.keepItem(item, text, text)
	}
	t.apply(stored.Add(item))
	return t.ledger.Item(item.Number)
}

// retirableOf needs a result's arguments, which tell an instruction file from any other.
func (in *intake) retirableOf(shown Shown, call toolcall.Call, replaced *ledger.Item) *stored.Retirable {
	switch {
	case shown.fixed || marker.Retires(view.String(shown.Text)):
		return nil
	case replaced != nil:
		return replaced.Retirable
	case len(shown.Arguments) == 0:
		return nil
	}
	return in.scope.retirable(call, shown.isError, false)
}

// account spends a new item's tokens, less those of what it replaces.
func (in *intake) account(item *stored.Item, replaced *ledger.Item) {
	t := in.txn
	switch {
	case replaced == nil:
		// Of a text that was changed in place, only its growth is new.
		before := t.ledger.DroppedTokens(ledger.IdentityOf(item))
		t.spend(int64(item.Tokens - min(item.Tokens, before)))
	case t.ledger.Item(replaced.Number) != nil:
		t.spend(int64(item.Tokens) - int64(replaced.Tokens))
	default:
		t.apply(stored.Withdraw(replaced.Number))
		t.spend(int64(item.Tokens) - int64(replaced.Reply.GetTokensIn()))
	}
}

// callOf describes a shown result's call. Where the arguments are left out, what
// is already known of the call still keeps a secret from being stored.
func (in *intake) callOf(shown Shown, given toolcall.Call, replaced *ledger.Item) ledger.Call {
	call := recordedCall(given)
	if len(shown.Arguments) > 0 {
		return call
	}
	known := in.txn.ledger.Call(shortID(shown.CallID))
	if replaced != nil {
		known.Tool, known.Label = replaced.Tool, replaced.Label
		known.Prefixes = storedPrefixes(prefixesOf(replaced.Item))
	}
	if known.Tool != "" && (shown.Tool == "" || call.Tool == known.Tool) {
		return known
	}
	call.Secret = call.Secret || known.Secret
	return call
}

func recordedCall(call toolcall.Call) ledger.Call {
	return ledger.Call{
		Tool: call.Tool, Label: call.Label, Secret: call.Secret, Edits: call.Edits(), Prefixes: storedPrefixes(call.Prefixes),
	}
}
