package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/internal/report/live"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

// service adds the methods about the service itself to those of package rpc.
//
// Go clients of the first release stop the user's service and start it again whenever a
// call gets Unimplemented. So a method that has been released is never removed or renamed,
// and never answers with that code: what it cannot do is InvalidArgument or
// FailedPrecondition. Adding a method is safe, since those clients cannot call it.
type service struct {
	rpc.Service
	store    store.Store
	now      func() time.Time
	config   func() *config.Config
	started  time.Time
	stopping <-chan struct{}
	stop     func()
	keeper   *keeper
	metrics  *metrics
}

func (s *service) CountTokens(
	_ context.Context, request *ibidv1.CountTokensRequest,
) (*ibidv1.CountTokensResponse, error) {
	counter, err := tokens.Load(cmp.Or(request.GetEncoding(), string(s.config().Encoding)))
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &ibidv1.CountTokensResponse{Tokens: uint32(counter.Count(string(request.GetText())))}, nil
}

func (s *service) GetReport(ctx context.Context, request *ibidv1.GetReportRequest) (*ibidv1.GetReportResponse, error) {
	return s.reporterFor(callerOf(ctx).Name).Report(ctx, request)
}

func (s *service) reporterFor(tenant string) live.Reporter {
	return live.Reporter{Store: s.store, Tenant: tenant, Config: s.config().For(tenant), Now: s.now()}
}

func (s *service) GetStatus(ctx context.Context, _ *ibidv1.GetStatusRequest) (*ibidv1.GetStatusResponse, error) {
	stats, err := s.store.Stats(ctx, callerOf(ctx).Name)
	if err != nil {
		return nil, err
	}
	return &ibidv1.GetStatusResponse{
		Pid: uint32(os.Getpid()), Version: version.String(), Uptime: durationpb.New(time.Since(s.started)),
		Sessions: uint64(stats.Sessions), Markers: uint64(stats.References), Chunks: uint64(stats.Chunks),
		LogicalBytes: uint64(stats.LogicalBytes), StoredBytes: uint64(stats.StoredBytes),
	}, nil
}

func (s *service) Forget(ctx context.Context, request *ibidv1.ForgetRequest) (*ibidv1.ForgetResponse, error) {
	if request.GetAll() == (len(request.GetSessions()) > 0) {
		return nil, status.Error(codes.InvalidArgument, "name sessions or set all, but not both")
	}
	who := callerOf(ctx)
	count, err := s.keeper.forget(ctx, who.Name, request.GetSessions())
	// Even a call that fails may have removed some. Their ids stay out of the log, which outlasts them.
	if request.GetAll() || count > 0 && !probe.Only(request.GetSessions()) {
		slog.Info("forgot", "tenant", terminal.Line(who.Name), "all", request.GetAll(), "sessions", count,
			"from", cmp.Or(who.address, "local"), "finished", err == nil)
	}
	return &ibidv1.ForgetResponse{Sessions: uint32(count)}, err
}

func (s *service) Stop(ctx context.Context, _ *ibidv1.StopRequest) (*ibidv1.StopResponse, error) {
	if callerOf(ctx).isRemote() {
		return nil, status.Error(codes.PermissionDenied, "a shared service can be stopped only on its own machine")
	}
	s.stop()
	return &ibidv1.StopResponse{}, nil
}
