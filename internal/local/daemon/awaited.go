package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/valkeystore"
)

var errNotOpen = status.Error(codes.Unavailable, "the service is waiting for its store")

// awaitedStore fails every call until the shared store has been opened, and then passes them on.
type awaitedStore struct {
	opened atomic.Pointer[valkeystore.Store]
	// stop ends the attempts to open it, and settled is closed after the last.
	stop    func()
	settled chan struct{}
}

// The service looks for these on its store.
var _ interface {
	store.Store
	store.IDMaker
	store.Pinger
	store.Totaler
} = (*awaitedStore)(nil)

func (s *awaitedStore) Close() error {
	s.stop()
	<-s.settled
	if opened := s.opened.Load(); opened != nil {
		return opened.Close()
	}
	return nil
}

func (s *awaitedStore) NewID(session store.Session) string {
	if opened := s.opened.Load(); opened != nil {
		return opened.NewID(session)
	}
	// No commit follows, since each needs a load before it.
	return marker.SampleID
}

func (s *awaitedStore) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Load(ctx, key, after)
	}
	return store.Tail{}, errNotOpen
}

func (s *awaitedStore) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Commit(ctx, c)
	}
	return store.Version{}, errNotOpen
}

func (s *awaitedStore) Chunks(ctx context.Context, session store.Session, addresses []store.Address) ([][]byte, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Chunks(ctx, session, addresses)
	}
	return nil, errNotOpen
}

func (s *awaitedStore) References(
	ctx context.Context, tenant string, ids []string,
) (map[string]store.Reference, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.References(ctx, tenant, ids)
	}
	return nil, errNotOpen
}

func (s *awaitedStore) Touch(ctx context.Context, tenant string, ids []string, at time.Time) error {
	if opened := s.opened.Load(); opened != nil {
		return opened.Touch(ctx, tenant, ids, at)
	}
	return errNotOpen
}

func (s *awaitedStore) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Stats(ctx, tenant)
	}
	return store.Stats{}, errNotOpen
}

func (s *awaitedStore) SpentOn(ctx context.Context, tenant, day string) (int64, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.SpentOn(ctx, tenant, day)
	}
	return 0, errNotOpen
}

func (s *awaitedStore) Sessions(ctx context.Context, tenant string) ([]string, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Sessions(ctx, tenant)
	}
	return nil, errNotOpen
}

func (s *awaitedStore) Read(ctx context.Context, session store.Session) (store.Archive, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Read(ctx, session)
	}
	return store.Archive{}, errNotOpen
}

func (s *awaitedStore) Tenants(ctx context.Context) ([]string, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Tenants(ctx)
	}
	return nil, errNotOpen
}

func (s *awaitedStore) Reset(ctx context.Context, key store.Key) error {
	if opened := s.opened.Load(); opened != nil {
		return opened.Reset(ctx, key)
	}
	return errNotOpen
}

func (s *awaitedStore) Forget(ctx context.Context, session store.Session) error {
	if opened := s.opened.Load(); opened != nil {
		return opened.Forget(ctx, session)
	}
	return errNotOpen
}

func (s *awaitedStore) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Collect(ctx, tenant, policy)
	}
	return store.Collected{}, errNotOpen
}

func (s *awaitedStore) Ping(ctx context.Context) error {
	if opened := s.opened.Load(); opened != nil {
		return opened.Ping(ctx)
	}
	return errNotOpen
}

func (s *awaitedStore) Totals(ctx context.Context, tenant string, names []string) ([]int64, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.Totals(ctx, tenant, names)
	}
	return nil, errNotOpen
}

func (s *awaitedStore) AllTotals(ctx context.Context, tenant string) (map[string]int64, error) {
	if opened := s.opened.Load(); opened != nil {
		return opened.AllTotals(ctx, tenant)
	}
	return nil, errNotOpen
}
