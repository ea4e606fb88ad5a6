package server_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

type running struct {
	ibidv1.IbidServiceClient
	conn  *grpc.ClientConn
	ended chan struct{}
}

func serve(t *testing.T, kept store.Store, options server.Options) running {
	t.Helper()
	listener, err := net.Listen("unix", testbinary.Home(t)+"/test.sock")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := grpc.NewClient("unix:"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	r := running{ibidv1.NewIbidServiceClient(conn), conn, make(chan struct{})}
	go func() {
		defer close(r.ended)
		if err := server.New(kept, options).Serve(t.Context(), server.Listeners{GRPC: listener}); err != nil {
			t.Errorf("Serve: %v", err)
		}
	}()
	t.Cleanup(func() {
		conn.Close()
		r.waitForEnd(t)
	})
	return r
}

func (r running) waitForEnd(t *testing.T) {
	t.Helper()
	select {
	case <-r.ended:
	case <-time.After(time.Minute):
		t.Fatal("the server is still running")
	}
}

// hookedStore runs a function before each commit, which fails if that does.
type hookedStore struct {
	store.Store
	beforeCommit func() error
}

func (s hookedStore) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	if err := s.beforeCommit(); err != nil {
		return store.Version{}, err
	}
	return s.Store.Commit(ctx, c)
}

func resultOf(text string) *ibidv1.TransformToolResultRequest {
	return &ibidv1.TransformToolResultRequest{Session: "s", Tool: "read", Content: []*ibidv1.Block{{Kind: &ibidv1.Block_Text{Text: []byte(text)}}}}
}

func TestHealth(t *testing.T) {
	checks := healthpb.NewHealthClient(serve(t, memstore.New(), server.Options{}).conn)
	for _, service := range []string{"", "ibid.v1.IbidService"} {
		got, err := checks.Check(t.Context(), &healthpb.HealthCheckRequest{Service: service})
		if got.GetStatus() != healthpb.HealthCheckResponse_SERVING {
			t.Errorf("%q: %v, %v", service, got, err)
		}
	}
}

func TestReflectionDescribesTheService(t *testing.T) {
	stream, err := reflectionpb.NewServerReflectionClient(serve(t, memstore.New(), server.Options{}).conn).ServerReflectionInfo(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for want, request := range map[string]*reflectionpb.ServerReflectionRequest{
		"ibid.v1.IbidService": {MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}},
		"TransformToolResult": {MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "ibid.v1.IbidService"}},
	} {
		if err := stream.Send(request); err != nil {
			t.Fatal(err)
		}
		if got, err := stream.Recv(); !strings.Contains(got.String(), want) {
			t.Errorf("%s is missing from %v, %v", want, got, err)
		}
	}
}

func TestItExitsWhenIdle(t *testing.T) {
	serve(t, memstore.New(), server.Options{IdleExit: time.Millisecond}).waitForEnd(t)
}

func TestStopLetsACallFinish(t *testing.T) {
	entered, release, answered := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	r := serve(t, hookedStore{memstore.New(), func() error { close(entered); <-release; return nil }}, server.Options{})
	go func() {
		_, err := r.TransformToolResult(t.Context(), resultOf("ok"))
		answered <- err
	}()
	<-entered
	_, err := r.Stop(t.Context(), &ibidv1.StopRequest{})
	close(release)
	if err := errors.Join(err, <-answered); err != nil {
		t.Error(err)
	}
	r.waitForEnd(t)
}

func TestMessagesOverTheUsualLimit(t *testing.T) {
	r := serve(t, memstore.New(), server.Options{})
	var text strings.Builder
	for i := 0; text.Len() < 5<<20; i++ {
		fmt.Fprintf(&text, "entry %d of the register was checked and found to be in order\n", i)
	}
	request := resultOf(text.String())
	request.Settings = &ibidv1.Settings{Profile: "exact", HorizonTokens: 1 << 30}
	request.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{{Tool: "cat", Text: []byte(text.String())}}}
	response, err := r.TransformToolResult(t.Context(), request, grpc.MaxCallRecvMsgSize(ibidv1.MaxMessageBytes))
	if err != nil || len(response.GetReferences()) != 1 {
		t.Fatalf("%d references, %v", len(response.GetReferences()), err)
	}
	got, err := r.Expand(t.Context(), &ibidv1.ExpandRequest{Id: response.GetReferences()[0].GetId()}, grpc.MaxCallRecvMsgSize(ibidv1.MaxMessageBytes))
	if strings.TrimSpace(string(got.GetText())) != strings.TrimSpace(text.String()) {
		t.Errorf("got back %d of %d bytes, %v", len(got.GetText()), text.Len(), err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantStatus(t *testing.T, err error, code codes.Code, cause string) {
	t.Helper()
	if got := status.Convert(err); got.Code() != code || !strings.Contains(got.Message(), cause) {
		t.Errorf("got %v, want %v with %q", err, code, cause)
	}
}

func TestBadRequestsGetTheirCode(t *testing.T) {
	for name, conn := range map[string]grpc.ClientConnInterface{
		"socket":     serve(t, memstore.New(), server.Options{}).conn,
		"in process": server.New(memstore.New(), server.Options{}).Conn(),
	} {
		t.Run(name, func(t *testing.T) {
			c, ctx := ibidv1.NewIbidServiceClient(conn), t.Context()
			badProfile := resultOf("ok")
			badProfile.Settings = &ibidv1.Settings{Profile: "fast"}
			wantStatus(t, errorOf(c.TransformToolResult(ctx, badProfile)), codes.InvalidArgument, "fast")
			wantStatus(t, errorOf(c.TransformToolResult(ctx, &ibidv1.TransformToolResultRequest{})), codes.InvalidArgument, "session")
			wantStatus(t, errorOf(c.ReportContext(ctx, &ibidv1.ReportContextRequest{})), codes.InvalidArgument, "session")
			wantStatus(t, errorOf(c.CountTokens(ctx, &ibidv1.CountTokensRequest{Encoding: "morse"})), codes.InvalidArgument, "morse")
			wantStatus(t, errorOf(c.Expand(ctx, &ibidv1.ExpandRequest{Id: "123456789012"})), codes.NotFound, "123456789012")
			wantStatus(t, conn.Invoke(ctx, "/ibid.v1.IbidService/Absent", &ibidv1.StopRequest{}, &ibidv1.StopResponse{}), codes.Unimplemented, "Absent")
		})
	}
}

func TestStoreFailuresGetTheirCode(t *testing.T) {
	for cause, code := range map[error]codes.Code{
		store.ErrCorrupt: codes.DataLoss, store.ErrMissing: codes.DataLoss, store.ErrStale: codes.Aborted,
		context.DeadlineExceeded: codes.DeadlineExceeded, errors.New("no space left"): codes.Internal,
	} {
		r := serve(t, hookedStore{memstore.New(), func() error { return cause }}, server.Options{})
		wantStatus(t, errorOf(r.TransformToolResult(t.Context(), resultOf("ok"))), code, cause.Error())
	}
}

func TestAPanicInTheStoreFailsOneCall(t *testing.T) {
	var panicked atomic.Bool
	r := serve(t, hookedStore{memstore.New(), func() error {
		if !panicked.Swap(true) {
			panic("a bug")
		}
		return nil
	}}, server.Options{})
	wantStatus(t, errorOf(r.TransformToolResult(t.Context(), resultOf("lost with the call"))), codes.Internal, "log")
	got, err := r.TransformToolResult(t.Context(), resultOf("ok"))
	if err != nil || got.GetBudget().GetSpentTokens() != 1 {
		t.Errorf("the next call of the context got %v, %v", got, err)
	}
}
