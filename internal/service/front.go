package service

import (
	"context"
	"log/slog"
	"path"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const (
	// Working on a request takes many times its size in memory, so large ones take
	// turns. Small ones never wait behind them.
	largeRequest  = 1 << 20
	maxLargeBytes = ibidv1.MaxResultBytes
)

// front is what stands between every listener and the service.
type front struct {
	service  *service
	activity activity
	rates    rates
	large    *semaphore.Weighted
	metrics  *metrics
	health   *health.Server
}

func newFront(s *service) *front {
	f := &front{service: s, large: semaphore.NewWeighted(maxLargeBytes), metrics: newMetrics(), health: health.NewServer()}
	f.activity.last.Store(time.Now().UnixNano())
	f.setReady(true)
	return f
}

func (f *front) newGRPCServer(options ...grpc.ServerOption) *grpc.Server {
	rpc := grpc.NewServer(append(options, grpc.MaxRecvMsgSize(ibidv1.MaxMessageBytes), grpc.UnaryInterceptor(f.intercept), grpc.WaitForHandlers(true))...)
	ibidv1.RegisterIbidServiceServer(rpc, f.service)
	healthpb.RegisterHealthServer(rpc, f.health)
	reflection.Register(rpc)
	return rpc
}

func (f *front) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	service, method := path.Split(info.FullMethod)
	if service != "/"+ibidv1.IbidService_ServiceDesc.ServiceName+"/" {
		return handler(ctx, request)
	}
	defer f.activity.begin()()
	defer func(began time.Time) {
		f.metrics.observe(method, time.Since(began), response, err)
		// Only these messages are ours alone. Others may quote the request.
		if code := status.Code(err); code == codes.Internal || code == codes.DataLoss {
			slog.Error("a call failed", "method", method, "tenant", callerOf(ctx).Name, "code", code.String(), "error", status.Convert(err).Message())
		}
	}(time.Now())
	if err := f.rates.allow(callerOf(ctx), f.service.config()); err != nil && method != "Stop" {
		return nil, err
	}
	if size := int64(min(proto.Size(request.(proto.Message)), maxLargeBytes)); size >= largeRequest {
		if err := f.large.Acquire(ctx, size); err != nil {
			return nil, statusOf(err)
		}
		defer f.large.Release(size)
	}
	return guard(ctx, request, info, handler)
}
