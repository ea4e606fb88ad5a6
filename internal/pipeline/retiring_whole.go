package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/retire"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// batching is a whole request's part in retiring. A batch is tied to the place of the message
// with which it went, so a fork or a rewind from before it goes on as it was.
type batching struct {
	departure
	conversation llm.Conversation
	messages     []message
	// inForce is the batch that the request goes with, or nil.
	inForce *llm.Batch
	// stranded is the latest batch on record, if the request lacks the message with which it went.
	// wasInForce means that the request before this one went with it.
	stranded   *ledger.Batch
	wasInForce bool
}

func newBatching(in *intake, c llm.Conversation, messages []message) *batching {
	b := &batching{conversation: c, messages: messages, inForce: c.Batch}
	b.departure = departure{
		intake: in, first: c.FirstVisible, beginsTurn: c.EndsWithPrompt(), wayBack: waysBack[c.WayBack],
		read: func(_ context.Context, index int) (blocks, error) { return messages[index].outgoing, nil },
	}
	l := &in.txn.ledger
	if recorded := l.Batches(); len(recorded) > 0 && b.lastOf(recorded[len(recorded)-1]) < 0 {
		b.stranded = recorded[len(recorded)-1]
		isHeld := func(item *stored.Item) bool { return l.Item(item.Number) != nil }
		b.wasInForce = slices.ContainsFunc(b.stranded.Items, isHeld)
	}
	return b
}

// replay lays the batch that is in force over the messages.
func (b *batching) replay(ctx context.Context) error {
	if !b.conversation.CanRetire {
		return nil
	}
	if err := b.adoptRecorded(ctx); err != nil {
		return err
	}
	if b.inForce == nil {
		return nil
	}
	for _, rewrite := range b.inForce.Rewrites {
		m := &b.messages[rewrite.Index]
		m.job = nil
		// Redaction may have been switched on since.
		m.sendInBatch(b.scope.redactor.Blocks(rewrite.Blocks))
	}
	return nil
}

// lastOf returns the index of the message with which a batch went, or -1.
func (b *batching) lastOf(recorded *ledger.Batch) int {
	return slices.IndexFunc(b.messages, func(m message) bool { return bytes.Equal(m.identity.Place[:], recorded.Place) })
}

// latestUnknownToCaller returns the latest batch on record that holds for the request, if it is later
// than the caller's, and the caller does not say that it sent that request without it.
func (b *batching) latestUnknownToCaller() (recorded *ledger.Batch, last int) {
	for _, recorded := range slices.Backward(b.txn.ledger.Batches()) {
		last := b.lastOf(recorded)
		switch {
		case last < 0:
		case b.inForce != nil && last <= b.inForce.Last:
			return nil, 0
		case !b.messages[last].HasSent:
			return recorded, last
		}
	}
	return nil, 0
}

// adoptRecorded leaves things as they are if the batch's texts cannot be read.
func (b *batching) adoptRecorded(ctx context.Context) error {
	recorded, last := b.latestUnknownToCaller()
	if recorded == nil {
		return nil
	}
	texts, err := b.readItems(ctx, recorded.Items)
	if err != nil {
		return err
	}
	batch := &llm.Batch{Last: last}
	for i, index := range recorded.Indexes {
		batch.Rewrites = append(batch.Rewrites, llm.Rewrite{Index: int(index), Blocks: texts[i]})
	}
	for pair := range slices.Chunk(recorded.Thinking, 2) {
		stretch := llm.Stretch{After: int(pair[0]), Before: int(pair[len(pair)-1])}
		batch.WithoutThinking = append(batch.WithoutThinking, stretch)
	}
	if batch.Fits(b.conversation.Messages) {
		b.inForce = batch
	}
	return nil
}

// readItems returns each standin's blocks, or none if its text is damaged.
func (b *batching) readItems(ctx context.Context, items []*stored.Item) ([]blocks, error) {
	var unread []*ledger.Item
	for _, item := range items {
		unread = append(unread, &ledger.Item{Item: item})
	}
	texts, err := b.txn.readTexts(ctx, unread)
	read := make([]blocks, len(items))
	for i, text := range texts {
		if text != "" {
			read[i] = splitBlocks(text, items[i].Origin.GetBlockSizes())
		}
	}
	return read, err
}

// advance lets a new batch go, if one is due. The context holds the messages before the first new one.
func (b *batching) advance(ctx context.Context) error {
	c, t := b.conversation, b.txn
	mayHide := c.CanRetire && c.WayBack != llm.AskAgain && !c.MayBeCleared && t.textRefused == stored.NoReason
	if !mayHide || !b.scope.retires() || c.DryRun || b.first > len(t.ledger.Held()) {
		return nil
	}
	// A request that went before must go the same way. A caller keeps no record of a secret.
	last := &b.messages[len(b.messages)-1]
	isSecret := last.item.GetSecret() || last.job != nil && last.job.secret
	if !last.MayChange() || isSecret || b.wentBefore(last) {
		return nil
	}
	// A new batch takes in the caller's, whose every text must be held by now.
	isInBatch := func(m message) bool { return m.beneath != nil }
	if slices.ContainsFunc(b.messages[len(t.ledger.Held()):], isInBatch) {
		return nil
	}
	earlier, err := b.earlierStandins(ctx)
	if err != nil {
		return err
	}
	standins, err := b.retireIfDue(ctx, earlier)
	if err == nil && len(standins) == 0 && len(earlier) > 0 && b.hostChangedLast() {
		// Otherwise a reminder that the host has dropped would bring all the results back.
		standins, err = b.draftBatch(ctx, func(int) bool { return false }, b.olderThan(retire.MinAge), earlier)
	}
	if err != nil || len(standins) == 0 {
		return err
	}
	return b.commit(standins)
}

func (b *batching) wentBefore(m *message) bool {
	return m.HasSent || b.txn.ledger.SentAt(m.identity.Place) != nil
}

// hostChangedLast reports whether the request before this one went with the stranded batch,
// and the host has changed it. It has not if this one follows another that went before, seen or unseen.
func (b *batching) hostChangedLast() bool {
	answered := slices.DeleteFunc(slices.Clone(b.messages[:b.conversation.Answered()]), func(m message) bool {
		return !m.MayChange()
	})
	wentUnseen := func(m message) bool { return m.HasSent && b.txn.ledger.SentAt(m.identity.Place) == nil }
	if !b.wasInForce || len(answered) == 0 || slices.ContainsFunc(answered, wentUnseen) {
		return false
	}
	return !b.wentBefore(&answered[len(answered)-1])
}

// earlierStandins returns, by index, the markers of a stranded batch. If the same go again, the
// provider's cache is still of use.
func (b *batching) earlierStandins(ctx context.Context) (map[int]standin, error) {
	earlier, recorded := map[int]standin{}, b.stranded
	if recorded == nil {
		return earlier, nil
	}
	texts, err := b.readItems(ctx, recorded.Items)
	if err != nil {
		return nil, err
	}
	byContent := map[string]standin{}
	for i, item := range recorded.Items {
		if marker.Retires(texts[i].joined()) {
			s := standin{blocks: texts[i], tokens: int(item.Tokens), retired: true, markerIDs: item.MarkerIds}
			byContent[string(item.Origin.GetContent())] = s
		}
	}
	isOld := b.olderThan(retire.MinAge)
	for index, item := range b.txn.ledger.Held() {
		s, wasRetired := byContent[string(b.messages[index].identity.Content[:])]
		if wasRetired && isOld(index) && mayRetire(item) {
			s.index = index
			earlier[index] = s
		}
	}
	return earlier, nil
}

// commit records a new batch, which takes in the one that was in force.
func (b *batching) commit(standins []standin) error {
	added, err := b.commitBatch(standins, func(s standin, _ *ledger.Item) Shown {
		m := &b.messages[s.index]
		m.sendInBatch(s.blocks)
		// It is read back from the store even if it has become the host's own text again.
		shown := m.shown()
		shown.origin.BlockSizes = s.blocks.sizes()
		return shown
	})
	if err != nil {
		return err
	}
	for i, s := range standins {
		b.messages[s.index].item = added[i]
	}
	batch := &llm.Batch{Last: len(b.messages) - 1}
	if b.inForce != nil {
		batch.WithoutThinking = slices.Clone(b.inForce.WithoutThinking)
	}
	if b.voidsThinking() {
		batch.WithoutThinking = append(batch.WithoutThinking, llm.Stretch{After: standins[0].index, Before: batch.Last})
	}
	b.inForce = batch

	record := &stored.Batch{Place: slices.Clone(b.messages[batch.Last].identity.Place[:])}
	for i, m := range b.messages {
		if m.beneath != nil {
			record.Indexes = append(record.Indexes, uint32(i))
			record.Numbers = append(record.Numbers, m.item.Number)
		}
	}
	for _, stretch := range batch.WithoutThinking {
		record.Thinking = append(record.Thinking, uint32(stretch.After), uint32(stretch.Before))
	}
	b.txn.departure.Batch = record
	return nil
}

// outcome returns the batch that the request goes with, if that is not the caller's own.
func (b *batching) outcome() *llm.Batch {
	if b.inForce == nil {
		return nil
	}
	batch := &llm.Batch{Last: b.inForce.Last, WithoutThinking: b.inForce.WithoutThinking}
	for i, m := range b.messages {
		if m.beneath != nil {
			batch.Rewrites = append(batch.Rewrites, llm.Rewrite{Index: i, Blocks: m.outgoing})
		}
	}
	isSame := func(x, y llm.Rewrite) bool { return x.Index == y.Index && slices.Equal(x.Blocks, y.Blocks) }
	given := b.conversation.Batch
	if given == b.inForce && slices.EqualFunc(given.Rewrites, batch.Rewrites, isSame) {
		return nil
	}
	return batch
}
