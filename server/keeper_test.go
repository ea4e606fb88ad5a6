package server_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

// firstTenantFails notes whom it was asked to collect for.
type firstTenantFails struct {
	store.Store
	asked []string
}

func (*firstTenantFails) Tenants(context.Context) ([]string, error) { return []string{"a", "b"}, nil }

func (s *firstTenantFails) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	if s.asked = append(s.asked, tenant); tenant == "a" {
		return store.Collected{}, store.ErrCorrupt
	}
	return s.Store.Collect(ctx, tenant, policy)
}

func TestOneTenantsFailureStopsNoOthersCollection(t *testing.T) {
	s := &firstTenantFails{Store: memstore.New()}
	if err := server.New(s, server.Options{}).Collect(t.Context()); !errors.Is(err, store.ErrCorrupt) || !slices.Contains(s.asked, "b") {
		t.Errorf("collected for %v: %v", s.asked, err)
	}
}
