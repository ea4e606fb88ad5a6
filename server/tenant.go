package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

// caller is who made a request.
type caller struct {
	config.Tenant
	// address is where a request over TCP came from.
	address string
	// isOperator means that it has no tenant.
	isOperator bool
}

func (c caller) isRemote() bool { return c.address != "" }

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

// requireToken refuses a request before its body is read.
func (f *front) requireToken(next http.Handler) http.Handler {
	refusals := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := f.identify(r)
		if err != nil {
			f.metrics.unauthenticated.Inc()
			_ = refusals.Write(w, r, err) // the caller may have gone
			return
		}
		ctx := context.WithValue(r.Context(), callerKey{}, who)
		next.ServeHTTP(w, r.WithContext(rpc.WithTenant(ctx, who.Name)))
	})
}

// identify takes a token that the config lists as both for an operator's, which then gets no text.
func (f *front) identify(r *http.Request) (caller, error) {
	current, token := f.service.config(), bearer(r)
	who := caller{address: cmp.Or(r.RemoteAddr, "unknown"), isOperator: current.IsOperator(token)}
	if who.isOperator {
		if r.URL.Path != ibidv1.OperatorService_CountTenants_FullMethodName {
			return who, connect.NewError(connect.CodePermissionDenied, errOnlyCounts)
		}
		return who, nil
	}
	tenant, found := current.TenantWith(token)
	if !found {
		return who, connect.NewError(connect.CodeUnauthenticated, errNoTenant)
	}
	who.Tenant = tenant
	return who, nil
}

var (
	errNoTenant   = errors.New("the bearer token is missing or names no tenant: set IBID_TOKEN")
	errOnlyCounts = errors.New("an operator's token gets only counts: run ibid tenants")
)
