// Package server is the ibid service, over gRPC and as JSON over HTTP.
package server

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/version"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

// Options configures a Server. The zero value is ready to use.
type Options struct {
	// IdleExit ends Serve after this long without a call. Zero never does.
	IdleExit time.Duration
	// ConfigFile is followed as it changes. Empty leaves the defaults and the environment.
	ConfigFile string
	// Home, if set, is the folder in which "ibid pause" acts, and plugins learn that
	// redaction is on.
	Home string
	// Now reads the clock. It defaults to time.Now.
	Now func() time.Time
}

// Server answers the API from one store, which its caller opens and closes.
type Server struct {
	service  *service
	idleExit time.Duration
}

// New returns a server. Use Serve to put it on a socket, or Conn to call it in
// this process.
func New(s store.Store, options Options) *Server {
	now := options.Now
	if now == nil {
		now = time.Now
	}
	stopping, watcher := make(chan struct{}), config.Watch(options.ConfigFile, home.Dir(options.Home))
	return &Server{idleExit: options.IdleExit, service: &service{
		store: s, pipeline: pipeline.New(s, now, watcher.Current), started: time.Now(),
		config:   watcher,
		stopping: stopping, stop: sync.OnceFunc(func() { close(stopping) }),
	}}
}

type service struct {
	ibidv1.UnimplementedIbidServiceServer
	store    store.Store
	pipeline *pipeline.Pipeline
	config   *config.Watcher
	started  time.Time
	stopping <-chan struct{}
	stop     func()
}

func (s *service) TransformToolResult(ctx context.Context, request *ibidv1.TransformToolResultRequest) (*ibidv1.TransformToolResultResponse, error) {
	return s.pipeline.Transform(ctx, store.DefaultTenant, request)
}

func (s *service) ReportContext(ctx context.Context, request *ibidv1.ReportContextRequest) (*ibidv1.ReportContextResponse, error) {
	return s.pipeline.Report(ctx, store.DefaultTenant, request)
}

func (s *service) Expand(ctx context.Context, request *ibidv1.ExpandRequest) (*ibidv1.ExpandResponse, error) {
	return s.pipeline.Expand(ctx, store.DefaultTenant, request)
}

func (s *service) CheckToolCall(ctx context.Context, request *ibidv1.CheckToolCallRequest) (*ibidv1.CheckToolCallResponse, error) {
	return s.pipeline.CheckCall(ctx, store.DefaultTenant, request)
}

func (s *service) TransformPrompt(ctx context.Context, request *ibidv1.TransformPromptRequest) (*ibidv1.TransformPromptResponse, error) {
	return s.pipeline.TransformPrompt(ctx, store.DefaultTenant, request)
}

func (s *service) CountTokens(_ context.Context, request *ibidv1.CountTokensRequest) (*ibidv1.CountTokensResponse, error) {
	counter, err := tokens.Load(cmp.Or(request.GetEncoding(), string(s.config.Current().Encoding)))
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &ibidv1.CountTokensResponse{Tokens: uint32(counter.Count(string(request.GetText())))}, nil
}

func (s *service) GetStatus(ctx context.Context, _ *ibidv1.GetStatusRequest) (*ibidv1.GetStatusResponse, error) {
	stats, err := s.store.Stats(ctx, store.DefaultTenant)
	if err != nil {
		return nil, err
	}
	return &ibidv1.GetStatusResponse{
		Pid: uint32(os.Getpid()), Version: version.String(), Uptime: durationpb.New(time.Since(s.started)),
		Sessions: uint64(stats.Sessions), References: uint64(stats.References), Chunks: uint64(stats.Chunks),
		LogicalBytes: uint64(stats.LogicalBytes), StoredBytes: uint64(stats.StoredBytes),
	}, nil
}

func (s *service) Stop(context.Context, *ibidv1.StopRequest) (*ibidv1.StopResponse, error) {
	s.stop()
	return &ibidv1.StopResponse{}, nil
}

// statusOf is the one place where errors become gRPC codes.
func statusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	code := codes.Internal
	switch {
	case errors.Is(err, pipeline.ErrInvalid):
		code = codes.InvalidArgument
	case errors.Is(err, pipeline.ErrUnknownID):
		code = codes.NotFound
	case errors.Is(err, store.ErrCorrupt), errors.Is(err, store.ErrMissing):
		code = codes.DataLoss
	case errors.Is(err, store.ErrStale):
		code = codes.Aborted
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	}
	return status.Error(code, strings.ToValidUTF8(err.Error(), "?"))
}
