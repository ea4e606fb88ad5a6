package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// drainTime is how long calls in progress get to finish. A health watch never would.
const drainTime = 5 * time.Second

// Listeners are where a server answers. Either may be nil.
type Listeners struct {
	// GRPC also serves health and reflection.
	GRPC net.Listener
	// HTTP serves the same API as JSON.
	HTTP net.Listener
}

// Serve answers until ctx ends, Stop is called or the server has been idle. It
// lets calls in progress finish, and closes the listeners.
func (s *Server) Serve(ctx context.Context, listeners Listeners) error {
	var activity activity
	activity.last.Store(time.Now().UnixNano())
	intercept := func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		defer activity.begin()()
		return guard(ctx, request, info, handler)
	}
	rpc := grpc.NewServer(grpc.MaxRecvMsgSize(ibidv1.MaxMessageBytes), grpc.UnaryInterceptor(intercept), grpc.WaitForHandlers(true))
	ibidv1.RegisterIbidServiceServer(rpc, s.service)
	checks := health.NewServer()
	checks.SetServingStatus(ibidv1.IbidService_ServiceDesc.ServiceName, healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(rpc, checks)
	reflection.Register(rpc)
	web := newHTTPServer(s.service, intercept)

	failed := make(chan error, 2)
	var serving sync.WaitGroup
	if listeners.GRPC != nil {
		serving.Go(func() { failed <- rpc.Serve(listeners.GRPC) })
	}
	if listeners.HTTP != nil {
		serving.Go(func() { failed <- web.Serve(listeners.HTTP) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	select {
	case err = <-failed:
		err = fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	case <-s.service.stopping:
	case <-activity.idleFor(ctx, s.idleExit):
	}
	checks.Shutdown()
	defer time.AfterFunc(drainTime, func() { web.Close(); rpc.Stop() }).Stop()
	serving.Go(rpc.GracefulStop)
	_ = web.Shutdown(context.Background()) // it fails only to close a listener
	serving.Wait()
	return err
}

// guard keeps one bad call from ending every session's service.
func guard(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a call panicked", "method", info.FullMethod, "cause", cause, "stack", string(debug.Stack()))
			response, err = nil, status.Error(codes.Internal, "the service hit a bug; its log has the details")
		}
	}()
	response, err = handler(ctx, request)
	return response, statusOf(err)
}

type activity struct {
	calls atomic.Int64
	last  atomic.Int64
}

func (a *activity) begin() (end func()) {
	a.calls.Add(1)
	return func() {
		a.last.Store(time.Now().UnixNano())
		a.calls.Add(-1)
	}
}

// idleFor closes its channel once no call has run for limit.
func (a *activity) idleFor(ctx context.Context, limit time.Duration) <-chan struct{} {
	if limit <= 0 {
		return nil
	}
	idle := make(chan struct{})
	go func() {
		for left := limit; left > 0 || a.calls.Load() > 0; left = limit - time.Since(time.Unix(0, a.last.Load())) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(left, limit/10)):
			}
		}
		close(idle)
	}()
	return idle
}
