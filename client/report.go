package client

import (
	"context"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// Report returns savings and budgets, as the JSON that "ibid report --json"
// writes and, if asked for, as a page. Many sessions can outlast DefaultTimeout.
func (c *Client) Report(ctx context.Context, request *ibidv1.GetReportRequest) (*ibidv1.GetReportResponse, error) {
	return call(ctx, c, c.service.GetReport, request)
}

// CountTenants adds up each tenant's sessions. On a shared service it needs an operator's token.
func (c *Client) CountTenants(
	ctx context.Context, request *ibidv1.CountTenantsRequest,
) (*ibidv1.CountTenantsResponse, error) {
	return call(ctx, c, c.operations.CountTenants, request)
}
