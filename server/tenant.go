package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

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
		ctx := context.WithValue(r.Context(), callerKey{}, caller{Tenant: tenant, remote: true})
		next.ServeHTTP(w, r.WithContext(rpc.WithTenant(ctx, tenant.Name)))
	})
}

var errNoTenant = errors.New("the bearer token is missing or names no tenant: set IBID_TOKEN")
