package pipeline

import (
	"context"
	"maps"
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
)

// orphanCache spares a host that reports before every model call from having
// every marker looked up again.
type orphanCache struct {
	// references has nil for an id that only looks like one of ours, or whose reference is damaged.
	references map[string]*reference
	// present marks text found in another source since the latest loss.
	present map[string]bool
	losses  uint64
}

// Report applies evidence about a context, and returns its orphans.
func (p *Pipeline) Report(ctx context.Context, tenant string, request *ibidv1.ReportContextRequest) (*ibidv1.ReportContextResponse, error) {
	s, err := p.newScope(tenant, request)
	if err != nil {
		return nil, err
	}
	// The evidence is committed first: a loss must stand even if what follows fails.
	response := &ibidv1.ReportContextResponse{Redacting: s.config.Redact.Enabled}
	err = p.update(ctx, s, func(u *update) error {
		if err := u.loadDay(ctx); err != nil {
			return err
		}
		response.Wanted = u.weigh(request.GetEvidence(), nil)
		response.Budget = u.budget(0, 0)
		return nil
	})
	if err == nil && len(response.Wanted) == 0 {
		err = p.update(ctx, s, func(u *update) (err error) {
			response.Orphans, err = u.findOrphans(ctx)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (u *update) findOrphans(ctx context.Context) ([]*ibidv1.Orphan, error) {
	references, err := u.renewMarkers(ctx)
	if err != nil {
		return nil, err
	}
	if c := &u.orphans; c.present == nil || c.losses != u.ledger.Losses() {
		c.present, c.losses = map[string]bool{}, u.ledger.Losses()
	}
	digests := digestsOf(u.ledger.Held())
	references = slices.DeleteFunc(references, func(r *reference) bool {
		return r.isGap() || digests[string(r.span.GetSourceDigest())] || u.orphans.present[r.ID]
	})
	if len(references) == 0 {
		return nil, nil
	}
	// The source is not held as it was, but it may only have been wrapped or
	// trimmed, or the text may have come again.
	if err := u.syncSources(ctx); err != nil {
		return nil, err
	}
	var orphans []*ibidv1.Orphan
	for _, r := range references {
		text, err := r.text(ctx, u.store)
		switch {
		case isDamage(err): // nothing to give back; expand will say so
		case err != nil:
			return nil, err
		case u.sources.hold(dedup.Unescape(text, int(r.span.GetEscapes())), r.span):
			u.orphans.present[r.ID] = true
		default:
			orphans = append(orphans, &ibidv1.Orphan{Id: r.ID, Marker: r.span.GetMarker(), Text: []byte(u.redactor.Text(text)), Untrusted: r.span.GetUntrusted()})
		}
	}
	return orphans, nil
}

// renewMarkers notes that the markers which the context holds are still in use,
// and returns them in order, each once.
func (u *update) renewMarkers(ctx context.Context) ([]*reference, error) {
	known := map[string]*reference{}
	var ids, unknown []string
	for _, item := range u.ledger.Held() {
		for _, id := range item.MarkerIds {
			if _, seen := known[id]; seen || item.Pruned {
				continue
			}
			r, cached := u.orphans.references[id]
			if known[id], ids = r, append(ids, id); !cached {
				unknown = append(unknown, id)
			}
		}
	}
	loaded, _, err := loadSoundReferences(ctx, u.store, u.key.Session.Tenant, unknown)
	if err != nil {
		return nil, err
	}
	maps.Copy(known, loaded)
	u.orphans.references = known
	var references []*reference
	for _, id := range ids {
		if known[id] != nil {
			references = append(references, known[id])
		}
	}
	return references, touch(ctx, u.store, u.key.Session.Tenant, u.now, references...)
}

// sourcesRemain reports whether every marker in a pending reply still has its source.
func (u *update) sourcesRemain(ctx context.Context, reply *ledger.Item) (bool, error) {
	references, _, err := loadSoundReferences(ctx, u.store, u.key.Session.Tenant, reply.MarkerIds)
	if err != nil {
		return false, err
	}
	digests := digestsOf(u.ledger.Within(u.horizon))
	digests[string(reply.Digest)] = true
	return !slices.ContainsFunc(reply.MarkerIds, func(id string) bool {
		return references[id] == nil || !references[id].isGap() && !digests[string(references[id].span.GetSourceDigest())]
	}), nil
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
