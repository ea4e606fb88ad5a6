package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
)

// Orphan is a marker whose source has left the context, with the text to put in its place.
type Orphan struct {
	ID, Marker, Text string
	Untrusted        bool
}

// orphanCache spares a host that reports before every model call from having
// every marker looked up again.
type orphanCache struct {
	// markers has nil for an id that only looks like one of ours, or whose reference is damaged.
	markers map[string]*issued
	// present marks text found in another source since the latest loss.
	present map[string]bool
	losses  uint64
}

// Report applies evidence about a context, and returns its orphans. It names none while
// texts are wanted.
func (p *Pipeline) Report(ctx context.Context, target Target, evidence Evidence) (Standing, []Orphan, error) {
	s, err := p.newScope(target)
	if err != nil {
		return Standing{}, nil, err
	}
	// The evidence is committed first: a loss must stand even if what follows fails.
	var standing Standing
	err = p.transact(ctx, s.header, func(t *txn) error {
		m, err := newMeter(ctx, t, s)
		if err != nil {
			return err
		}
		in, done := p.newIntake(ctx, t, s, nil)
		defer done()
		standing = m.standing(in.applyEvidence(evidence))
		return nil
	})
	if err == nil {
		p.announceText(ctx, s, standing)
	}
	if err != nil || len(standing.Wanted) > 0 {
		return standing, nil, err
	}
	var orphans []Orphan
	err = p.transact(ctx, s.header, func(t *txn) (err error) {
		orphans, err = findOrphans(ctx, t)
		return err
	})
	for i := range orphans {
		orphans[i].Text = s.redactor.Text(orphans[i].Text)
	}
	return standing, orphans, err
}

func findOrphans(ctx context.Context, t *txn) ([]Orphan, error) {
	markers, err := renewMarkers(ctx, t)
	if err != nil {
		return nil, err
	}
	known := &t.orphans
	if known.present == nil || known.losses != t.ledger.Losses() {
		known.present = map[string]bool{}
		known.losses = t.ledger.Losses()
	}
	digests := digestsOf(t.ledger.Held())
	markers = slices.DeleteFunc(markers, func(m *issued) bool { return m.hasSourceIn(digests) || known.present[m.ID] })
	if len(markers) == 0 {
		return nil, nil
	}
	// The source is not held as it was, but it may only have been wrapped or
	// trimmed, or the text may have come again.
	if err := t.syncSources(ctx); err != nil {
		return nil, err
	}
	var orphans []Orphan
	for _, m := range markers {
		text, err := m.rawText(ctx, t.store)
		switch {
		case isDamage(err): // nothing to give back; expand will say so
		case err != nil:
			return nil, err
		case t.sources.have(dedup.Unescape(text, int(m.reference.GetEscapes())), m.reference):
			known.present[m.ID] = true
		default:
			orphans = append(orphans, Orphan{
				ID: m.ID, Marker: string(m.reference.GetMarker()), Text: text, Untrusted: m.reference.GetUntrusted(),
			})
		}
	}
	return orphans, nil
}

// renewMarkers notes that the markers which the context holds are still in use,
// and returns them in order, each once.
func renewMarkers(ctx context.Context, t *txn) ([]*issued, error) {
	held := map[string]*issued{}
	var ids, unknown []string
	for _, item := range t.ledger.Held() {
		for _, id := range item.MarkerIds {
			if _, seen := held[id]; seen || item.Pruned {
				continue
			}
			m, isCached := t.orphans.markers[id]
			held[id] = m
			ids = append(ids, id)
			if !isCached {
				unknown = append(unknown, id)
			}
		}
	}
	loaded, _, err := loadSoundMarkers(ctx, t.store, t.key.Session.Tenant, unknown)
	if err != nil {
		return nil, err
	}
	maps.Copy(held, loaded)
	t.orphans.markers = held
	var markers []*issued
	for _, id := range ids {
		if held[id] != nil {
			markers = append(markers, held[id])
		}
	}
	return markers, touch(ctx, t.store, t.key.Session.Tenant, t.now, markers...)
}

// sourcesRemain reports whether every marker in a pending reply still has its source.
func sourcesRemain(ctx context.Context, t *txn, reply *ledger.Item) (bool, error) {
	markers, _, err := loadSoundMarkers(ctx, t.store, t.key.Session.Tenant, reply.MarkerIds)
	if err != nil {
		return false, err
	}
	digests := digestsOf(t.ledger.Within(t.horizon))
	digests[string(reply.Digest)] = true
	for _, id := range reply.MarkerIds {
		if markers[id] == nil || !markers[id].hasSourceIn(digests) {
			return false, nil
		}
	}
	return true, nil
}

func digestsOf(items []*ledger.Item) map[string]bool {
	digests := make(map[string]bool, len(items))
	for _, item := range items {
		if !item.Pruned {
			digests[string(item.Digest)] = true
		}
	}
	return digests
}
