package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
)

const (
	readHeaderTime     = 10 * time.Second
	idleConnectionTime = 5 * time.Minute
	maxHealthBytes     = 4 << 10
	// pluginWait is the default timeout of the plugins, which do not all send theirs.
	pluginWait = 2 * time.Second
)

// newLocalServer is for the private socket, where whoever can connect is the user.
func (f *front) newLocalServer() *http.Server {
	mux := http.NewServeMux()
	methods := f.api()
	for _, api := range rpc.Services {
		mux.Handle("/"+api.ServiceName+"/", methods)
	}
	mux.HandleFunc("GET /livez", serveAlive)
	mux.HandleFunc("GET /readyz", f.serveReady)
	mux.HandleFunc("GET /metrics", f.serveMetrics)
	return &http.Server{Handler: mux, ReadHeaderTimeout: readHeaderTime}
}

// newTCPServer serves gRPC and JSON on one port. Only health needs no token.
func (f *front) newTCPServer(secure *tls.Config) *http.Server {
	// This one only lends its health and reflection. It is never stopped, since
	// grpc-go cannot drain calls that came through ServeHTTP.
	grpcServer := f.newGRPCServer()
	mux := http.NewServeMux()
	mux.Handle("/", f.requireToken(f.api()))
	mux.Handle("/grpc.reflection.v1.ServerReflection/", f.requireToken(grpcServer))
	mux.Handle("/grpc.health.v1.Health/Check", http.MaxBytesHandler(grpcServer, maxHealthBytes))
	mux.HandleFunc("GET /livez", serveAlive)
	mux.HandleFunc("GET /readyz", f.serveReady)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		current, token := f.service.config(), bearer(r)
		isMetricsToken := token != "" && current.Serve.MetricsToken.Is(config.DigestOf(token))
		if !isMetricsToken && !current.IsOperator(token) {
			http.Error(w, "metrics need an operator's token: see ibid token --help", http.StatusUnauthorized)
			return
		}
		f.serveMetrics(w, r)
	})
	protocols := &http.Protocols{}
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(secure == nil)
	return &http.Server{
		Handler: mux, TLSConfig: secure, Protocols: protocols,
		ReadHeaderTimeout: readHeaderTime, IdleTimeout: idleConnectionTime,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		HTTP2:    &http.HTTP2Config{MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: connectionWindow},
	}
}

// api serves each method as a POST of its request in protobuf's JSON form, by the
// Connect protocol, and as gRPC.
func (f *front) api() http.Handler {
	r, s := router{http.NewServeMux(), f.intercept}, f.service
	route(r, ibidv1.IbidService_TransformToolResult_FullMethodName, s.TransformToolResult)
	route(r, ibidv1.ConversationService_TransformConversation_FullMethodName, s.TransformConversation)
	route(r, ibidv1.IbidService_ReportContext_FullMethodName, s.ReportContext)
	route(r, ibidv1.IbidService_Expand_FullMethodName, s.Expand)
	route(r, ibidv1.IbidService_CheckToolCall_FullMethodName, s.CheckToolCall)
	route(r, ibidv1.IbidService_TransformPrompt_FullMethodName, s.TransformPrompt)
	route(r, ibidv1.IbidService_CountTokens_FullMethodName, s.CountTokens)
	route(r, ibidv1.IbidService_GetReport_FullMethodName, s.GetReport)
	route(r, ibidv1.IbidService_Forget_FullMethodName, s.Forget)
	route(r, ibidv1.IbidService_GetStatus_FullMethodName, s.GetStatus)
	route(r, ibidv1.IbidService_Stop_FullMethodName, s.Stop)
	route(r, ibidv1.OperatorService_CountTenants_FullMethodName, s.CountTenants)
	return f.admitHTTP(r.mux)
}

type router struct {
	mux       *http.ServeMux
	intercept grpc.UnaryServerInterceptor
}

func route[Request, Response any](r router, path string, method func(context.Context, *Request) (*Response, error)) {
	info := &grpc.UnaryServerInfo{FullMethod: path}
	handle := func(ctx context.Context, request any) (any, error) { return method(ctx, request.(*Request)) }
	r.mux.Handle(path, connect.NewUnaryHandlerSimple(path, func(ctx context.Context, request *Request) (*Response, error) {
		response, err := r.intercept(pipeline.AssumeWait(ctx, pluginWait), request, info, handle)
		if err != nil {
			// Connect numbers its codes as gRPC does.
			return nil, connect.NewError(connect.Code(status.Code(err)), errors.New(status.Convert(err).Message()))
		}
		return response.(*Response), nil
	}, connect.WithReadMaxBytes(ibidv1.MaxMessageBytes/3*4), connect.WithCompression("gzip", nil, nil)))
}
