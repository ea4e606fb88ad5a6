package server

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

// front is what stands between every listener and the service.
type front struct {
	service  *service
	activity activity
	rates    rates
	metrics  *metrics
	gauges   gaugeReader
	health   *health.Server
	// admitted bounds the large requests in memory. Working on one takes many times its
	// size, so working lets fewer through.
	admitted, working allowance
}

func newFront(s *service) *front {
	f := &front{
		service: s, metrics: s.metrics, health: health.NewServer(),
		admitted: newAllowance(maxAdmittedBytes), working: newAllowance(ibidv1.MaxResultBytes),
	}
	f.activity.last.Store(time.Now().UnixNano())
	f.setReady(true)
	return f
}

func (f *front) newGRPCServer(options ...grpc.ServerOption) *grpc.Server {
	options = append(options,
		grpc.MaxRecvMsgSize(ibidv1.MaxMessageBytes), grpc.UnaryInterceptor(f.intercept), grpc.WaitForHandlers(true))
	grpcServer := grpc.NewServer(options...)
	for _, api := range rpc.Services {
		grpcServer.RegisterService(f.admitGRPC(api), f.service)
	}
	healthpb.RegisterHealthServer(grpcServer, f.health)
	reflection.Register(grpcServer)
	return grpcServer
}

func (f *front) intercept(
	ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler,
) (response any, err error) {
	service, method := path.Split(info.FullMethod)
	isOurs := func(api grpc.ServiceDesc) bool { return service == "/"+api.ServiceName+"/" }
	if !slices.ContainsFunc(rpc.Services, isOurs) {
		return handler(ctx, request)
	}
	defer f.activity.begin()()
	defer func(began time.Time) {
		f.metrics.observe(method, time.Since(began), response, err)
		f.metrics.tenants.observe(callerOf(ctx), response, err)
		// Only these messages are ours alone. Others may quote the request.
		if code := status.Code(err); code == codes.Internal || code == codes.DataLoss {
			slog.Error("a call failed", "method", method, "tenant", callerOf(ctx).Name,
				"code", code.String(), "error", status.Convert(err).Message())
		}
	}(time.Now())
	if err := f.rates.allow(callerOf(ctx), f.service.config()); err != nil && method != "Stop" {
		return nil, err
	}
	release, err := f.working.take(ctx, workIn(request.(proto.Message)))
	if err != nil {
		return nil, err
	}
	defer release()
	return rpc.Guard(ctx, request, info, handler)
}

// workIn is a request's size without its evidence. The pipeline bounds the work on that, and
// a request that only brings a large text again must not wait behind the one that was given up.
func workIn(request proto.Message) int64 {
	size := proto.Size(request)
	if carrier, ok := request.(interface{ GetEvidence() *ibidv1.Evidence }); ok && size >= largeRequest {
		size -= proto.Size(carrier.GetEvidence())
	}
	return int64(size)
}
