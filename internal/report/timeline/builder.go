package timeline

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// wholeMarkerTokens is allowed for a note that a result is the same as an earlier one.
const wholeMarkerTokens = 15

// builder follows one context's changes. The ledger says what is held; the
// builder remembers what each text was worth.
type builder struct {
	Context
	method     Method
	toolTokens int64
	now        time.Time
	ledger     ledger.Ledger

	entries    map[*stored.Item]*Entry
	byReceipt  map[string]*Entry
	byIdentity map[ledger.Identity]*Entry
	byMarker   map[string]*Entry
	// withdrawn is the reply in whose place the next item arrived.
	withdrawn *Entry
	// folded has the hash of each call whose folded reply arrived.
	folded map[uint64]bool
	// contents has the digest of each result since the latest loss.
	contents map[string]bool
	// expanded lists the entries that have unseen text after them.
	expanded []*Entry
	walker
	retirement
	billing billing
}

func newBuilder(name string, method Method, toolTokens int64) *builder {
	return &builder{
		Context: Context{Name: name}, method: method, toolTokens: toolTokens,
		entries: map[*stored.Item]*Entry{}, byReceipt: map[string]*Entry{}, byIdentity: map[ledger.Identity]*Entry{},
		byMarker: map[string]*Entry{}, folded: map[uint64]bool{}, contents: map[string]bool{},
		retirement: retirement{hidden: map[*stored.Item]int64{}},
	}
}

func (b *builder) applyRecord(record *stored.Record) {
	// A replay's record has no time if its recording has none.
	if millis := record.GetUnixMillis(); millis != 0 {
		b.now = time.UnixMilli(millis)
	}
	if usage := record.GetUsage(); usage != nil {
		b.bill(usage)
		if record.GetSnapshot() == nil {
			return
		}
	}
	b.Window = cmp.Or(int64(record.GetWindowTokens()), b.Window)
	if len(b.Charges) == 0 {
		b.charge(ToolDefinition, "", b.toolTokens)
		if record.GetSnapshot() != nil {
			b.beginAt(record.GetSnapshot())
			return
		}
	}
	b.beginBatch(record)
	for _, change := range record.GetChanges() {
		b.apply(change)
	}
}

// beginAt stands in for records that have expired. What they saved is not claimed.
func (b *builder) beginAt(snapshot *stored.Snapshot) {
	items := slices.Concat(snapshot.GetHeld(), snapshot.GetPending())
	slices.SortFunc(items, func(x, y *stored.Item) int { return cmp.Compare(x.Number, y.Number) })
	for _, item := range snapshot.GetHeld() {
		item.Reply = nil
	}
	for _, item := range items {
		b.apply(&stored.Change{Kind: &stored.Change_Add{Add: item}})
	}
}

func (b *builder) apply(change *stored.Change) {
	before := b.ledger.Held()
	switch c := change.GetKind().(type) {
	case *stored.Change_Add:
		if !b.addStandin(c.Add) {
			b.add(c.Add)
		}
	case *stored.Change_Confirm:
		if entry := b.pending(c.Confirm); entry != nil {
			b.credit(entry, int64(entry.Tokens))
		}
	case *stored.Change_Withdraw:
		b.withdrawn = b.pending(c.Withdraw)
	case *stored.Change_Expansion:
		b.expand(c.Expansion)
	case *stored.Change_PruneKeeping:
		b.walkBeforeLoss(before)
		for _, item := range b.ledger.Prunable(int(c.PruneKeeping)) {
			// The provider may have cleared it with ibid or without.
			b.entries[item.Item].saved = 0
		}
	}
	b.ledger.Apply(change, b.now)
	if len(b.ledger.Held()) < len(before) && !b.makesRoom(before) {
		b.walkBeforeLoss(before)
		clear(b.contents)
	}
}

func (b *builder) pending(number uint64) *Entry {
	for _, item := range b.ledger.Pending() {
		if item.Number == number {
			return b.entries[item.Item]
		}
	}
	return nil
}

func (b *builder) add(item *stored.Item) {
	entry := b.earlierForm(item)
	switch {
	case item.Reply != nil:
		if b.withdrawn != nil {
			// A retry was answered afresh, and counts once.
			b.Entries = slices.DeleteFunc(b.Entries, func(e *Entry) bool { return e == b.withdrawn })
		}
		entry = b.enter(item, int64(item.Reply.GetTokensIn()))
		entry.planned = b.plan(item)
	case entry == nil:
		entry = b.enter(item, int64(item.Tokens))
		if IsResult(item) && strings.HasSuffix(item.Tool, marker.ExpandTool) {
			b.settleExpansions(entry)
		}
	case IsResult(item):
		b.restate(entry, item)
	}
	entry.Latest, b.withdrawn = item, nil
	entry.Forms = append(entry.Forms, item)
	b.entries[item], b.byIdentity[ledger.IdentityOf(item)] = entry, entry
	if item.Receipt != "" {
		b.byReceipt[item.Receipt] = entry
	}
}

// earlierForm returns the entry that item shows again, if it is not new.
func (b *builder) earlierForm(item *stored.Item) *Entry {
	if entry := cmp.Or(b.withdrawn, b.byReceipt[item.Receipt]); entry != nil {
		return entry
	}
	entry := b.byIdentity[ledger.IdentityOf(item)]
	if entry == nil {
		return nil
	}
	if held := b.ledger.Item(entry.Latest.Number); held != nil && held.Item == entry.Latest {
		return nil
	}
	return entry
}

func (b *builder) enter(item *stored.Item, tokens int64) *Entry {
	entry := &Entry{Item: item, At: b.now, In: tokens, Out: tokens}
	b.Entries = append(b.Entries, entry)
	return entry
}

// plan returns what a reply saves by the builder's method.
func (b *builder) plan(item *stored.Item) int64 {
	reply := item.Reply
	in := int64(reply.GetTokensIn())
	switch b.method {
	case Foldable:
		return in - int64(item.Tokens) + int64(reply.GetTokensFoldable())
	case Nothing:
		return 0
	case WholeResults:
		repeat := b.contents[string(reply.GetContentDigest())]
		b.contents[string(reply.GetContentDigest())] = true
		if !repeat || passed(item, ibidv1.PassReason_PASS_REASON_CANNOT_REPLACE) {
			return 0
		}
		return max(in-wholeMarkerTokens, 0)
	default:
		return in - int64(item.Tokens)
	}
}

// credit counts a reply that arrived as so many tokens, any wrapping included.
func (b *builder) credit(entry *Entry, arrived int64) {
	entry.Credited, entry.saved = true, entry.planned
	entry.In = int64(entry.Reply.GetTokensIn()) + arrived - int64(entry.Tokens)
	entry.Out = entry.In - entry.planned
	for _, id := range entry.MarkerIds {
		b.byMarker[id] = entry
	}
	call := entry.Reply.GetCallHash()
	switch {
	case b.method.isYardstick():
	case b.fetchesAgain(entry):
		b.charge(Fetch, entry.Tool, entry.In)
		entry.saved -= entry.In
		entry.fetchedAfter, b.unbilled.fetched = true, true
	case len(entry.MarkerIds) > 0:
		b.folded[call] = true
	case passed(entry.Item, ibidv1.PassReason_PASS_REASON_EXPANSION):
		b.settleExpansions(entry)
	case passed(entry.Item, ibidv1.PassReason_PASS_REASON_ASKED_AGAIN) && b.folded[call]:
		// Had the first answer come whole, this call might never have been made.
		b.charge(AskedAgain, entry.Tool, entry.In)
		entry.saved -= entry.In
	}
}

// restate takes in a result that the host shows in a form of its own.
func (b *builder) restate(entry *Entry, shown *stored.Item) {
	earlier, tokens := entry.Latest, int64(shown.Tokens)
	growth := tokens - int64(earlier.Tokens)
	onlyWrapped := isOnlyWrapped(earlier, shown)
	// first means that this is the first word of how a reply arrived, and correction
	// that the host takes back what it said of it before.
	first := earlier.Reply != nil && !entry.Credited
	correction := shown.Receipt != "" && shown.Receipt == earlier.Receipt
	switch {
	case first && onlyWrapped:
		b.credit(entry, tokens)
	case correction && onlyWrapped:
		entry.In, entry.Out = entry.In+growth, entry.Out+growth
	case first || correction:
		entry.In, entry.Out, entry.Credited, entry.saved = tokens, tokens, false, 0
	case onlyWrapped:
	case growth > 0 && entry.saved > 0:
		restored := min(growth, entry.saved)
		b.charge(Restored, entry.Tool, restored)
		entry.saved -= restored
	default:
		// The host cut it down, as it would have without ibid.
		entry.saved = 0
	}
}

// isOnlyWrapped reports whether shown still has the earlier text, with at most some
// words of the host's around it.
func isOnlyWrapped(earlier, shown *stored.Item) bool {
	if bytes.Equal(shown.Digest, earlier.Digest) {
		return true
	}
	growth := int64(shown.Tokens) - int64(earlier.Tokens)
	isGone := func(id string) bool { return !slices.Contains(shown.MarkerIds, id) }
	if growth < 0 || slices.ContainsFunc(earlier.MarkerIds, isGone) {
		return false
	}
	if len(earlier.MarkerIds) > 0 || earlier.Reply == nil {
		return true
	}
	// Without markers, only size tells a shortened reply from the original: it must be nearer to the reply's.
	shortenedBy := int64(earlier.Reply.GetTokensIn()) - int64(earlier.Tokens)
	return shortenedBy == 0 || 2*growth < shortenedBy
}

func (b *builder) expand(expansion *stored.Expansion) {
	if b.method.isYardstick() {
		return
	}
	tool := ""
	if holder := b.byMarker[expansion.GetId()]; holder != nil {
		tool = holder.Tool
	}
	last := &Entry{}
	if held := b.ledger.Held(); len(held) > 0 {
		last = b.entries[held[len(held)-1].Item]
	}
	kind := Expansion
	if expansion.GetRetired() {
		kind, last.fetchedAfter, b.unbilled.fetched = Fetch, true, true
	}
	b.charge(kind, tool, int64(expansion.GetTokens()))
	last.unseen += int64(expansion.GetTokens())
	b.expanded = append(b.expanded, last)
}

// settleExpansions takes a result of the expand tool for expansions that are
// already charged, so that only what it adds to them is charged now.
func (b *builder) settleExpansions(result *Entry) {
	if len(b.expanded) == 0 {
		return
	}
	rest := result.Out
	for _, entry := range slices.Backward(b.expanded) {
		covered := min(rest, entry.unseen)
		entry.unseen, rest = entry.unseen-covered, rest-covered
	}
	b.expanded = slices.DeleteFunc(b.expanded, func(entry *Entry) bool { return entry.unseen == 0 })
	b.charge(ExpansionWrapping, "", rest)
	result.saved -= result.Out
}

func (b *builder) charge(kind ChargeKind, tool string, tokens int64) {
	b.Charges = append(b.Charges, Charge{Kind: kind, At: b.now, Tool: tool, Tokens: tokens})
}

func (b *builder) finish(usage []Usage) *Context {
	b.Fill = b.ledger.Fill()
	b.walk(b.ledger.Held(), true)
	if len(usage) > 0 {
		b.useRecorded(usage)
	} else {
		b.useBilled()
	}
	b.explainBills()
	context := b.Context
	return &context
}

// IsResult reports whether the item is a tool's output.
func IsResult(item *stored.Item) bool { return item.Kind == int32(ibidv1.ItemKind_ITEM_KIND_RESULT) }

func passed(item *stored.Item, reason ibidv1.PassReason) bool {
	return item.GetReply().GetPassReason() == int32(reason)
}
