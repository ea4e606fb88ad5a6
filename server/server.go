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
	"github.com/ibid/ibid/internal/expandtool"
	"github.com/ibid/ibid/internal/inputs"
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
	// PauseFile puts every call under the observe profile while it exists.
	PauseFile string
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
	stopping := make(chan struct{})
	return &Server{idleExit: options.IdleExit, service: &service{
		store: s, pipeline: pipeline.New(s, now), started: time.Now(),
		config: config.Watch(options.ConfigFile), pauseFile: options.PauseFile,
		stopping: stopping, stop: sync.OnceFunc(func() { close(stopping) }),
	}}
}

type service struct {
	ibidv1.UnimplementedIbidServiceServer
	store     store.Store
	pipeline  *pipeline.Pipeline
	config    *config.Watcher
	pauseFile string
	started   time.Time
	stopping  <-chan struct{}
	stop      func()
}

func (s *service) TransformToolResult(ctx context.Context, request *ibidv1.TransformToolResultRequest) (*ibidv1.TransformToolResultResponse, error) {
	request.Settings = s.settle(request.GetSettings())
	if request.GetCannotReplace() {
		request.Settings.Profile = string(config.Observe)
	}
	return s.pipeline.Transform(ctx, store.DefaultTenant, request)
}

func (s *service) ReportContext(ctx context.Context, request *ibidv1.ReportContextRequest) (*ibidv1.ReportContextResponse, error) {
	request.Settings = s.settle(request.GetSettings())
	return s.pipeline.Report(ctx, store.DefaultTenant, request)
}

func (s *service) Expand(ctx context.Context, request *ibidv1.ExpandRequest) (*ibidv1.ExpandResponse, error) {
	response, err := s.pipeline.Expand(ctx, store.DefaultTenant, request)
	if response.GetUntrusted() && request.GetFence() {
		response.Text = []byte(expandtool.Fence(string(response.Text)))
	}
	return response, err
}

func (s *service) CheckToolCall(ctx context.Context, request *ibidv1.CheckToolCallRequest) (*ibidv1.CheckToolCallResponse, error) {
	return s.checker(request.GetSettings()).CheckCall(ctx, request)
}

func (s *service) TransformPrompt(ctx context.Context, request *ibidv1.TransformPromptRequest) (*ibidv1.TransformPromptResponse, error) {
	return s.checker(request.GetSettings()).TransformPrompt(ctx, request)
}

func (s *service) checker(settings *ibidv1.Settings) inputs.Checker {
	return inputs.Checker{
		Store: s.store, Tenant: store.DefaultTenant, Config: s.config.Current(),
		Observing: s.settle(settings).GetProfile() == string(config.Observe),
	}
}

// settle fills in from the config what a request leaves open.
func (s *service) settle(settings *ibidv1.Settings) *ibidv1.Settings {
	if settings == nil {
		settings = &ibidv1.Settings{}
	}
	current := s.config.Current()
	settings.Profile = cmp.Or(settings.Profile, string(current.Profile))
	settings.Encoding = cmp.Or(settings.Encoding, string(current.Encoding))
	settings.HorizonTokens = cmp.Or(settings.HorizonTokens, current.HorizonTokens)
	if _, err := os.Stat(s.pauseFile); err == nil {
		settings.Profile = string(config.Observe)
	}
	return settings
}

func (s *service) CountTokens(_ context.Context, request *ibidv1.CountTokensRequest) (*ibidv1.CountTokensResponse, error) {
	counter, err := tokens.Load(request.GetEncoding())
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
