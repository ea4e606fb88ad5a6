package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/store"
)

// sizeAge is how stale a tenant's size may be when its cap is checked.
const sizeAge = 2 * time.Second

// caller is who made a request.
type caller struct {
	config.Tenant
	remote bool
}

type callerKey struct{}

// callerOf is the default tenant unless the request came over TCP.
func callerOf(ctx context.Context) caller {
	if c, ok := ctx.Value(callerKey{}).(caller); ok {
		return c
	}
	return caller{Tenant: config.Tenant{Name: store.DefaultTenant}}
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// requireTenant refuses a request before its body is read.
func (f *front) requireTenant(next http.Handler) http.Handler {
	refusals := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tenant, ok := f.service.config().TenantWith(bearer(r))
		if !ok {
			f.metrics.unauthenticated.Inc()
			_ = refusals.Write(w, r, connect.NewError(connect.CodeUnauthenticated, errNoTenant)) // the caller may have gone
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller{tenant, true})))
	})
}

var errNoTenant = errors.New("the bearer token is missing or names no tenant: set IBID_TOKEN")

// rates allows each tenant one second's calls at once.
type rates struct{ limiters sync.Map }

func (r *rates) allow(c caller, current *config.Config) error {
	perSecond := cmp.Or(c.CallsPerSecond, current.Serve.CallsPerSecond)
	if perSecond == 0 {
		return nil
	}
	type key struct {
		tenant    string
		perSecond uint32
	}
	limiter, ok := r.limiters.Load(key{c.Name, perSecond})
	if !ok {
		limiter, _ = r.limiters.LoadOrStore(key{c.Name, perSecond}, rate.NewLimiter(rate.Limit(perSecond), int(perSecond)))
	}
	if !limiter.(*rate.Limiter).Allow() {
		return status.Errorf(codes.ResourceExhausted, "over the limit of %d calls a second", perSecond)
	}
	return nil
}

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
