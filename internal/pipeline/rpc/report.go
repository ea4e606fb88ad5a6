package rpc

import (
	"context"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/report/live"
)

func (s *service) GetReport(ctx context.Context, request *ibidv1.GetReportRequest) (*ibidv1.GetReportResponse, error) {
	return live.Reporter{Store: s.store, Tenant: callerOf(ctx).Name, Config: s.config(), Now: time.Now()}.Report(ctx, request)
}
