package server

import (
	"context"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/report/live"
	"github.com/ibid/ibid/store"
)

func (s *service) GetReport(ctx context.Context, request *ibidv1.GetReportRequest) (*ibidv1.GetReportResponse, error) {
	return live.Reporter{Store: s.store, Tenant: store.DefaultTenant, Config: s.config.Current(), Now: time.Now()}.Report(ctx, request)
}

// NewForReplay returns a server that transforms results under exactly this
// config, whatever the config file and the environment say.
func NewForReplay(s store.Store, fixed *config.Config) *Server {
	server := New(s, Options{})
	server.service.pipeline = pipeline.New(s, time.Now, func() *config.Config { return fixed })
	return server
}
