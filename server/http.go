package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const readHeaderTime = 10 * time.Second

// newHTTPServer serves each method as a POST of its request in protobuf's JSON
// form, by the Connect protocol. intercept is the same as for gRPC.
func newHTTPServer(s *service, intercept grpc.UnaryServerInterceptor) *http.Server {
	r := router{http.NewServeMux(), intercept}
	route(r, ibidv1.IbidService_TransformToolResult_FullMethodName, s.TransformToolResult)
	route(r, ibidv1.IbidService_ReportContext_FullMethodName, s.ReportContext)
	route(r, ibidv1.IbidService_Expand_FullMethodName, s.Expand)
	route(r, ibidv1.IbidService_CheckToolCall_FullMethodName, s.CheckToolCall)
	route(r, ibidv1.IbidService_TransformPrompt_FullMethodName, s.TransformPrompt)
	route(r, ibidv1.IbidService_CountTokens_FullMethodName, s.CountTokens)
	route(r, ibidv1.IbidService_GetReport_FullMethodName, s.GetReport)
	route(r, ibidv1.IbidService_GetStatus_FullMethodName, s.GetStatus)
	route(r, ibidv1.IbidService_Stop_FullMethodName, s.Stop)
	return &http.Server{Handler: r.mux, ReadHeaderTimeout: readHeaderTime}
}

type router struct {
	mux       *http.ServeMux
	intercept grpc.UnaryServerInterceptor
}

func route[Request, Response any](r router, path string, method func(context.Context, *Request) (*Response, error)) {
	info := &grpc.UnaryServerInfo{FullMethod: path}
	handle := func(ctx context.Context, request any) (any, error) { return method(ctx, request.(*Request)) }
	r.mux.Handle(path, connect.NewUnaryHandlerSimple(path, func(ctx context.Context, request *Request) (*Response, error) {
		response, err := r.intercept(ctx, request, info, handle)
		if err != nil {
			// Connect numbers its codes as gRPC does.
			return nil, connect.NewError(connect.Code(status.Code(err)), errors.New(status.Convert(err).Message()))
		}
		return response.(*Response), nil
	}, connect.WithReadMaxBytes(ibidv1.MaxMessageBytes/3*4), connect.WithCompression("gzip", nil, nil)))
}
