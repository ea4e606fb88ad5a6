package memstore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/store"
)

// SpentOn implements store.Store.
func (s *Store) SpentOn(ctx context.Context, tenant, day string) (int64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return 0, err
	}
	return t.days[day], nil
}

// Totals implements store.Totaler.
func (s *Store) Totals(ctx context.Context, tenant string, names []string) ([]int64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	totals := make([]int64, len(names))
	for i, name := range names {
		totals[i] = t.days[name]
	}
	return totals, nil
}

// AllTotals implements store.Totaler.
func (s *Store) AllTotals(ctx context.Context, tenant string) (map[string]int64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	return maps.Clone(t.days), nil
}

// Tenants implements store.Store.
func (s *Store) Tenants(ctx context.Context) ([]string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if _, err := s.tenant(ctx, ""); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(s.tenants)), nil
}

// Sessions implements store.Store.
func (s *Store) Sessions(ctx context.Context, tenant string) ([]string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(t.sessions)), nil
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, session store.Session) (store.Archive, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, session.Tenant)
	if err != nil {
		return store.Archive{}, err
	}
	kept, ok := t.sessions[session.ID]
	if !ok {
		return store.Archive{}, fmt.Errorf("session %q: %w", session.ID, store.ErrMissing)
	}
	archive := store.Archive{Spent: kept.spent}
	for name, l := range kept.logs {
		archive.Logs = append(archive.Logs, l.export(name))
	}
	for _, ref := range t.references {
		if ref.Key.Session == session {
			archive.References = append(archive.References, clone(ref.Reference))
		}
	}
	slices.SortFunc(archive.Logs, func(a, b store.Log) int { return strings.Compare(a.Context, b.Context) })
	slices.SortFunc(archive.References, func(a, b store.Reference) int { return strings.Compare(a.ID, b.ID) })
	return archive, nil
}

func (l log) export(context string) store.Log {
	exported := store.Log{Context: context, Restart: l.restart}
	for _, e := range l.entries {
		exported.Records = append(exported.Records, bytes.Clone(e.record))
	}
	return exported
}
