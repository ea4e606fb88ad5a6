package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// earlier is how a message of this request was sent before.
type earlier struct {
	message *message
	item    *stored.Item
	// moved means that the host has changed something before it since.
	moved bool
}

// replayEarlier makes each message that was sent before go the same way again. Where the
// host has changed the history, markers whose source went get their text back. That happens
// only at a place that is new, so never in a later request.
func replayEarlier(ctx context.Context, in *intake, messages []message) error {
	known := findEarlier(&in.txn.ledger, messages)
	var unread []*ledger.Item
	for _, e := range known {
		if len(rewrittenSizes(e.item)) > 0 {
			unread = append(unread, &ledger.Item{Item: e.item})
		}
	}
	texts, err := in.txn.readTexts(ctx, unread)
	if err != nil {
		return err
	}
	var moved []*message
	for _, e := range known {
		text := ""
		if len(rewrittenSizes(e.item)) > 0 {
			text, texts = texts[0], texts[1:]
		}
		replay(in.scope, e, text)
		if e.moved && e.message.isRewritten() {
			moved = append(moved, e.message)
		}
	}
	return restoreOrphans(ctx, in.txn, messages, moved)
}

// findEarlier knows a message by its place or, failing that, as the next one with its content
// in the last request. It leaves out those of which the caller has said how they went.
func findEarlier(l *ledger.Ledger, messages []message) []earlier {
	byContent := map[string][]*stored.Item{}
	for _, held := range l.Held() {
		if content := string(held.Origin.GetContent()); content != "" {
			byContent[content] = append(byContent[content], held.Item)
		}
	}
	var known []earlier
	for i := range messages {
		m := &messages[i]
		if !m.MayChange() {
			continue
		}
		e := earlier{message: m, item: l.SentAt(m.identity.Place)}
		content := string(m.identity.Content[:])
		if twins := byContent[content]; len(twins) > 0 {
			byContent[content] = twins[1:]
			if e.item == nil {
				e.item, e.moved = twins[0], true
			}
		}
		if e.item != nil && (!m.HasSent || slices.Equal(m.digest, e.item.Digest)) {
			m.formerDigests = e.item.Origin.GetFormerDigests()
		}
		if e.item != nil && !m.HasSent {
			m.job = nil
			known = append(known, e)
		}
	}
	return known
}

// rewrittenSizes returns the block sizes of an item whose stored text is not the host's own.
func rewrittenSizes(item *stored.Item) []uint32 {
	if item.Reply != nil {
		return item.Reply.GetBlockSizes()
	}
	return item.Origin.GetBlockSizes()
}

// replay makes a message go as it did. text is the item's stored text, if it was rewritten.
// A message that cannot be made again goes whole.
func replay(s *scope, e earlier, text string) {
	m, sizes := e.message, rewrittenSizes(e.item)
	if !e.moved {
		m.digestBefore = e.item.Digest
	}
	unfolded := blocks(m.Blocks)
	switch {
	case len(sizes) == 0:
	case text != "":
		unfolded = splitBlocks(text, sizes)
	case e.item.Secret:
		// Such a text is never stored, and only redaction can have changed it.
		call := s.readCall(m.Tool, m.Arguments)
		unfolded = s.config.Redactor(true).For(call.Path).Blocks(m.Blocks)
	default:
		return
	}
	if len(unfolded) != len(m.Blocks) {
		return
	}
	m.send(unfolded.asReplied(e.item.Reply))
	if !slices.Equal(m.digest, e.item.Digest) {
		m.send(unfolded)
		if len(m.markerIDs()) > 0 {
			m.send(m.Blocks)
		}
	}
}

// restoreOrphans gives their text back to the markers, in the moved messages, whose source
// does not come before them in this request.
func restoreOrphans(ctx context.Context, t *txn, messages []message, moved []*message) error {
	var ids []string
	for _, m := range moved {
		ids = append(ids, m.markerIDs()...)
	}
	markers, _, err := loadSoundMarkers(ctx, t.store, t.key.Session.Tenant, ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	present := map[string]bool{}
	for i := range messages {
		m := &messages[i]
		if m.job != nil {
			continue
		}
		if len(moved) > 0 && moved[0] == m {
			moved = moved[1:]
			if err := restore(ctx, t, m, markers, present); err != nil {
				return err
			}
		}
		for _, digest := range m.digests() {
			present[string(digest)] = true
		}
	}
	return nil
}

// digests are all that a marker may name this message by.
func (m *message) digests() [][]byte { return append(slices.Clip(m.formerDigests), m.digest) }

func restore(ctx context.Context, t *txn, m *message, markers map[string]*issued, present map[string]bool) error {
	restored := slices.Clone(m.outgoing)
	for _, id := range m.markerIDs() {
		issued := markers[id]
		if issued != nil && (issued.hasSourceIn(present) || issued.hasSourceAmong(m.digests())) {
			continue
		}
		ok, err := putBack(ctx, t, restored, issued)
		if err != nil {
			return err
		}
		if !ok {
			// The host's own text is always at hand.
			m.formerDigests = nil
			m.send(m.Blocks)
			return nil
		}
	}
	if !slices.Equal(restored, m.outgoing) {
		m.formerDigests = m.digests()
		m.send(restored)
	}
	return nil
}

// putBack swaps a marker, which may be unknown, for its text. It reports whether it could.
func putBack(ctx context.Context, t *txn, content blocks, m *issued) (bool, error) {
	if m == nil {
		return false, nil
	}
	text, err := m.rawText(ctx, t.store)
	if isDamage(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for i, block := range content {
		if before, after, found := strings.Cut(block, string(m.reference.GetMarker())); found {
			content[i] = before + text + after
			return true, nil
		}
	}
	return false, nil
}
