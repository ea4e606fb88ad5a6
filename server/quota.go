package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ibid/ibid/store"
)

// sizeAge is how stale a tenant's size may be when its cap is checked.
const sizeAge = 2 * time.Second

// quotaStore refuses new text from a tenant that is at its cap. A commit with none
// still succeeds, so losses are recorded.
type quotaStore struct {
	store.Store
	sizes sync.Map
}

type size struct {
	bytes int64
	at    time.Time
}

func (q *quotaStore) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	limit, tenant := int64(callerOf(ctx).MaxMegabytes)<<20, c.Key.Session.Tenant
	if limit == 0 || len(c.Chunks) == 0 {
		return q.Store.Commit(ctx, c)
	}
	cached, _ := q.sizes.Load(tenant)
	known, _ := cached.(size)
	if time.Since(known.at) > sizeAge {
		stats, err := q.Stats(ctx, tenant)
		if err != nil {
			return store.Version{}, err
		}
		known = size{stats.StoredBytes, time.Now()}
		q.sizes.Store(tenant, known)
	}
	if known.bytes >= limit {
		return store.Version{}, fmt.Errorf("the tenant is at its cap: %w", store.ErrFull)
	}
	return q.Store.Commit(ctx, c)
}
