package server

import (
	"context"
	"log/slog"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

// CountTenants also answers on the private sockets, whose owner can read the whole store anyway.
func (s *service) CountTenants(
	ctx context.Context, request *ibidv1.CountTenantsRequest,
) (*ibidv1.CountTenantsResponse, error) {
	if who := callerOf(ctx); who.isRemote() && !who.isOperator {
		return nil, status.Error(codes.PermissionDenied, "the counts of all tenants need an operator's token")
	}
	tenants, err := s.tenants(ctx)
	if err != nil {
		return nil, err
	}
	response := &ibidv1.CountTenantsResponse{Currency: string(s.config().Prices.Currency)}
	for _, tenant := range tenants {
		counts, err := s.reporterFor(tenant).Counts(ctx, request)
		if err != nil {
			// The cause may name a session, which is not for an operator.
			slog.Warn("a tenant was not counted", "tenant", labelOf(tenant), "error", err)
			code := status.Code(rpc.StatusOf(err))
			return nil, status.Errorf(code, "the tenant %q was not counted: the service's log says why", tenant)
		}
		response.Tenants = append(response.Tenants, counts)
	}
	return response, nil
}

// tenants returns those that the config names or the store knows, sorted.
func (s *service) tenants(ctx context.Context) ([]string, error) {
	names, err := s.store.Tenants(ctx)
	if err != nil {
		return nil, err
	}
	for _, tenant := range s.config().Tenants {
		names = append(names, tenant.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
