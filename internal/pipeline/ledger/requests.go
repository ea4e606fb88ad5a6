package ledger

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

const (
	// maxBatches bounds those that a context remembers, for a rewind or a fork to an earlier one.
	maxBatches      = 32
	maxFormerModels = 16
)

// Batch is one that retired old results of a whole request.
type Batch struct {
	*stored.Batch
	// Items has one for each of its indexes.
	Items []*stored.Item
}

// Batches returns them oldest first. Do not change the slice.
func (l *Ledger) Batches() []*Batch { return l.batches }

// Calls returns what is known of the context's requests to the model.
func (l *Ledger) Calls() *stored.Calls {
	if l.modelCalls == nil {
		l.modelCalls = &stored.Calls{}
	}
	return l.modelCalls
}

// NoteRequest takes in what a record says of a request to the model, once its changes are applied.
func (l *Ledger) NoteRequest(record *stored.Record) {
	usage := record.GetUsage()
	isTurn := usage.GetInContext() || usage.GetMessages() > 0
	if !isTurn && record.GetDeparture() == nil {
		return
	}
	calls := l.Calls()
	if !isTurn {
		l.noteAsked(record.GetDeparture().GetModel())
	}
	// A cache's life counts from the start of the request that used it.
	if !isTurn || !calls.AwaitsUsage {
		calls.LastUnixMillis = record.GetUnixMillis()
	}
	calls.NextNumber, calls.AwaitsUsage = l.nextNumber, !isTurn
	if isTurn {
		l.noteUsage(usage)
	}
	if batch := record.GetDeparture().GetBatch(); batch != nil {
		l.addBatch(batch, l.heldItem)
	}
}

// ChangesModel reports whether a request to this model follows one to another.
func (l *Ledger) ChangesModel(asked string) bool {
	last := l.Calls().AskedModel
	return last != "" && asked != "" && last != asked
}

// FormerModel returns nil unless the model was asked before another took its place.
func (l *Ledger) FormerModel(asked string) *stored.FormerModel {
	for _, former := range l.Calls().FormerModels {
		if former.Asked == asked {
			return former
		}
	}
	return nil
}

// noteAsked keeps what is known of the last model apart from the next one's.
func (l *Ledger) noteAsked(asked string) {
	calls := l.Calls()
	if l.ChangesModel(asked) {
		last := &stored.FormerModel{Asked: calls.AskedModel, Billed: calls.Model, LastUnixMillis: calls.LastUnixMillis}
		returning := l.FormerModel(asked)
		others := slices.DeleteFunc(calls.FormerModels, func(former *stored.FormerModel) bool { return former == returning })
		calls.FormerModels = append(others[max(len(others)+1-maxFormerModels, 0):], last)
		calls.Model = returning.GetBilled()
	}
	calls.AskedModel = cmp.Or(asked, calls.AskedModel)
}

func (l *Ledger) noteUsage(usage *stored.Usage) {
	calls := l.Calls()
	calls.Model = cmp.Or(usage.GetModel(), calls.Model)
	if usage.GetCacheWriteTokens() > 0 {
		calls.BillsWrites, calls.KeepsAnHour = true, usage.GetCacheWriteHourTokens() > 0
	}
	prompt := int64(usage.GetInputTokens()) + int64(usage.GetCacheReadTokens()) + int64(usage.GetCacheWriteTokens())
	// A smaller one was refused, or counted before the context's last texts came.
	if prompt < l.fill || prompt == 0 {
		return
	}
	calls.LastUnseen = uint32(min(prompt-l.fill, math.MaxUint32))
	if calls.LeastUnseen == nil || calls.LastUnseen < calls.GetLeastUnseen() {
		calls.LeastUnseen = new(calls.LastUnseen)
	}
}

// IdleSinceCall is how long before now the last request left. It is zero if the model has
// answered more than once since, for then a request has left unseen.
func (l *Ledger) IdleSinceCall(now time.Time) time.Duration {
	calls := l.Calls()
	answers, writing := 0, false
	for _, item := range l.held {
		isNew := item.ByModel() && item.Number >= calls.NextNumber
		if isNew && !writing {
			answers++
		}
		writing = item.ByModel()
	}
	if calls.LastUnixMillis == 0 || answers > 1 {
		return 0
	}
	return now.Sub(time.UnixMilli(calls.LastUnixMillis))
}

// ByModel reports whether the model wrote the item.
func (i *Item) ByModel() bool { return i.Is(stored.ToolInput) || i.Is(stored.AssistantMessage) }

// countRetired counts a retired result, and a new one that brings such a result's text again.
func (l *Ledger) countRetired(item *Item) {
	if item.Standin.GetRetired() {
		l.Calls().Retired++
	}
	if l.BringsRetiredText(item.Item) {
		l.Calls().Fetched++
	}
}

// BringsRetiredText reports whether a reply is for the same text as a retired result. An expansion is counted apart.
func (l *Ledger) BringsRetiredText(item *stored.Item) bool {
	if item.Reply.GetPassReason() == int32(stored.IsExpansion) {
		return false
	}
	content := item.Reply.GetContentDigest()
	hadIt := func(held *Item) bool { return bytes.Equal(held.Standin.GetContentDigest(), content) }
	return l.modelCalls.GetRetired() > 0 && len(content) > 0 && slices.ContainsFunc(l.held, hadIt)
}

// addBatch passes over a batch of which find lacks an item.
func (l *Ledger) addBatch(batch *stored.Batch, find func(number uint64) *stored.Item) {
	found := &Batch{Batch: batch}
	for _, number := range batch.Numbers {
		found.Items = append(found.Items, find(number))
	}
	if len(found.Items) == len(batch.Indexes) && !slices.Contains(found.Items, nil) {
		l.batches = append(l.batches[max(len(l.batches)+1-maxBatches, 0):], found)
	}
}

func (l *Ledger) saveCalls(s *stored.Snapshot) {
	s.Calls = proto.CloneOf(l.modelCalls)
	for _, batch := range l.batches {
		s.Batches = append(s.Batches, batch.Batch)
	}
}
