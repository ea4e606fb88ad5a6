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
