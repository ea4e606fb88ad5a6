package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/retire"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// usualMarkerTokens stands for a retired result until its marker is written.
const usualMarkerTokens = 40

// departure is a request that is about to leave, with the texts that the context holds.
type departure struct {
	*intake
	// first is the index of the first held item that the model reads.
	first      int
	beginsTurn bool
	wayBack    marker.WayBack
	// read returns a held item as it was sent, or nil if its text is not at hand.
	read func(ctx context.Context, index int) (blocks, error)
}

// retireIfDue returns the standins of a batch, if one should go. It records only that a request left.
// earlier is as for draftBatch.
func (d *departure) retireIfDue(ctx context.Context, earlier map[int]standin) ([]standin, error) {
	t := d.txn
	t.departure = &stored.Departure{Model: d.scope.model}
	request := d.request()
	if retire.Decide(request) == retire.Wait || d.strandsThinking() {
		return nil, nil
	}
	isOld := d.olderThan(request.Age)
	goes := func(index int) bool { return isOld(index) && request.Texts[index-d.first].MayGo }
	standins, err := d.draftBatch(ctx, goes, isOld, earlier)
	if err != nil {
		return nil, err
	}

	// Only now are the true sizes known, and what has to be restored.
	for i := range request.Texts {
		text := &request.Texts[i]
		text.MayGo, text.After = false, text.Tokens
	}
	for _, s := range standins {
		text := &request.Texts[s.index-d.first]
		text.MayGo, text.After = s.retired, int64(s.tokens)
	}
	verdict := retire.Decide(request)
	if verdict == retire.Wait {
		return nil, nil
	}
	t.departure.CacheExpired = verdict == retire.CacheExpired
	return standins, nil
}

// request describes the departure in the terms of the decision.
func (d *departure) request() retire.Request {
	t := d.txn
	calls := t.ledger.Calls()
	rates, _ := d.scope.config.PriceList().Of(d.model(), t.ledger.Fill(), t.now)
	request := retire.Request{
		Unseen:     int64(calls.LastUnseen - calls.GetLeastUnseen()),
		BeginsTurn: d.beginsTurn,
		Idle:       t.ledger.IdleSinceCall(t.now),
		OtherModel: t.ledger.ChangesModel(d.scope.model),
		CacheLife:  retire.CacheLife(d.model(), calls.KeepsAnHour),
		ReadPrice:  rates.CacheRead,
		WritePrice: rates.CacheWrite,
		Age:        retire.AgeAfter(int(calls.Retired), int(calls.Fetched)),
	}
	// A model's own cache outlasts a request to another, such as one for a title.
	if former := t.ledger.FormerModel(d.scope.model); former != nil {
		request.OtherModel = false
		if request.Idle > 0 {
			request.Idle = t.now.Sub(time.UnixMilli(former.LastUnixMillis))
		}
	}
	switch {
	case calls.KeepsAnHour:
		request.WritePrice = rates.CacheWriteHour
	case !calls.BillsWrites && calls.Model != "":
		request.WritePrice = rates.Input
	}
	for _, item := range t.ledger.Held()[d.first:] {
		text := retire.Text{Tokens: int64(item.Tokens), After: int64(item.Tokens), ByModel: item.ByModel()}
		if mayRetire(item) && item.Tokens >= retire.MinTokens {
			text.MayGo, text.After = true, usualMarkerTokens
		}
		request.Texts = append(request.Texts, text)
	}
	return request
}

// olderThan returns a test of whether the model has answered so many times since a held item.
func (d *departure) olderThan(calls int) func(index int) bool {
	ages := retire.Ages(d.request().Texts)
	return func(index int) bool { return index >= d.first && ages[index-d.first] >= calls }
}

func mayRetire(item *ledger.Item) bool { return item.Retirable != nil && !item.Secret && !item.Pruned }

// voidsThinking reports whether a batch must take the model's later thinking with it.
func (d *departure) voidsThinking() bool { return retire.BindsThinking(d.model()) }

// strandsThinking reports whether a batch would void another model's thinking, and leave it in.
// That model would refuse the conversation if the user went back to it.
func (d *departure) strandsThinking() bool {
	calls := d.txn.ledger.Calls()
	binds := func(asked, billed string) bool { return asked != "" && retire.BindsThinking(cmp.Or(billed, asked)) }
	formerBinds := func(former *stored.FormerModel) bool { return binds(former.Asked, former.Billed) }
	return !d.voidsThinking() &&
		(binds(calls.AskedModel, calls.Model) || slices.ContainsFunc(calls.FormerModels, formerBinds))
}

// model prefers the name on the model's last bill, which is the vendor's own.
func (d *departure) model() string {
	l, asked := &d.txn.ledger, d.scope.model
	if l.ChangesModel(asked) {
		return cmp.Or(l.FormerModel(asked).GetBilled(), asked)
	}
	return cmp.Or(l.Calls().Model, asked)
}

// commitBatch puts each standin in the place of its item, and returns the new items. show describes a standin.
func (d *departure) commitBatch(standins []standin, show func(standin, *ledger.Item) Shown) ([]*stored.Item, error) {
	t := d.txn
	before := slices.Clone(t.ledger.Held())
	held := slices.Clone(before)
	for _, s := range standins {
		held[s.index] = nil
	}
	// They go first, so that a text that is changed in place is not counted as new.
	d.hold(held)
	var added []*stored.Item
	for _, s := range standins {
		replaced := before[s.index]
		if s.reference != nil {
			if err := t.keepReference(s.id, t.keep(s.text), s.reference); err != nil {
				return nil, err
			}
		}
		held[s.index] = d.addStandin(s, show(s, replaced), replaced)
		added = append(added, held[s.index].Item)
	}
	d.hold(held)
	t.departure.Retires = true
	return added, nil
}

// addStandin holds a text that keeps all that is known of the item that it replaces.
func (d *departure) addStandin(s standin, shown Shown, replaced *ledger.Item) *ledger.Item {
	t, text := d.txn, string(shown.Text)
	item := &stored.Item{
		Number: t.ledger.NextNumber(), Kind: replaced.Kind, Digest: shown.digest(), Tokens: uint32(s.tokens),
		Tool: replaced.Tool, Label: replaced.Label, CallId: replaced.CallId, Edits: replaced.Edits, Failed: replaced.Failed,
		MarkerIds: s.markerIDs, Origin: shown.origin, Standin: &stored.Standin{Number: replaced.Number, Retired: s.retired},
	}
	if s.retired {
		item.Standin.ContentDigest = replaced.Reply.GetContentDigest()
	} else {
		item.Prefixes, item.Retirable, item.Introduces = replaced.Prefixes, replaced.Retirable, marker.Introduces(text)
		t.spend(int64(item.Tokens) - int64(replaced.Tokens))
	}
	t.keepItem(item, text, text)
	t.apply(stored.Add(item))
	return t.ledger.Item(item.Number)
}
