//go:build unix

package clienttest

import (
	"context"
	"net"
	"net/http"
	"os"
	"path"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

// exchange is one request to the faulty service.
type exchange struct {
	ctx               context.Context
	method            string
	request, response proto.Message
	// serve has the real pipeline fill in the response.
	serve func() error
}

// fault answers a request in the place of the real pipeline.
type fault func(exchange) error

// faulty stands on a home's two sockets, in front of a real pipeline.
type faulty struct {
	pipeline grpc.ClientConnInterface

	mu        sync.Mutex
	fault     fault
	calls     map[string]int
	listeners []net.Listener
	conns     []net.Conn
}

func serveFaulty(t *testing.T, dir home.Dir) *faulty {
	f := &faulty{pipeline: server.New(memstore.New(), server.Options{}).Conn(), calls: map[string]int{}}
	// By this file, "ibid start --replace" knows that a service may be running.
	check(t, os.WriteFile(dir.Lock(), nil, 0o600))
	overGRPC := grpc.NewServer(grpc.UnknownServiceHandler(f.serveGRPC), grpc.MaxRecvMsgSize(ibidv1.MaxMessageBytes))
	overHTTP := &http.Server{Handler: http.HandlerFunc(f.serveHTTP)}
	grpcListener, httpListener := f.listen(t, dir.Socket), f.listen(t, dir.HTTPSocket)
	// Both end with an error once the sockets are closed.
	go func() { _ = overGRPC.Serve(grpcListener) }()
	go func() { _ = overHTTP.Serve(httpListener) }()
	t.Cleanup(f.vanish)
	return f
}

func (f *faulty) listen(t *testing.T, socket func() (string, error)) net.Listener {
	name, err := socket()
	check(t, err)
	listener, err := net.Listen("unix", name)
	check(t, err)
	f.listeners = append(f.listeners, listener)
	return tracking{listener, f}
}

// tracking notes each connection, so that a fault can cut it.
type tracking struct {
	net.Listener
	owner *faulty
}

func (l tracking) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.owner.mu.Lock()
		defer l.owner.mu.Unlock()
		l.owner.conns = append(l.owner.conns, conn)
	}
	return conn, err
}

// set replaces the fault. With nil the service is well.
func (f *faulty) set(next fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = next
}

func (f *faulty) callsOf(methods ...string) (calls int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, method := range methods {
		calls += f.calls[method]
	}
	return calls
}

func (f *faulty) cutConnections() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, conn := range f.conns {
		conn.Close()
	}
	f.conns = nil
}

// vanish ends the service as a kill would.
func (f *faulty) vanish() {
	for _, listener := range f.listeners {
		listener.Close()
	}
	f.cutConnections()
}

func (f *faulty) answer(ctx context.Context, fullMethod string, request, response proto.Message) error {
	e := exchange{ctx: ctx, method: path.Base(fullMethod), request: request, response: response}
	e.serve = func() error { return f.pipeline.Invoke(ctx, fullMethod, request, response) }
	f.mu.Lock()
	f.calls[e.method]++
	current := f.fault
	f.mu.Unlock()
	if current == nil {
		return e.serve()
	}
	return current(e)
}

// hang answers only once the client has given up.
func hang(e exchange) error {
	<-e.ctx.Done()
	return status.FromContextError(e.ctx.Err()).Err()
}

func failWith(code codes.Code) fault {
	return func(exchange) error { return status.Error(code, "a scripted failure") }
}

// editing changes the real answer, if it is of that type.
func editing[Response proto.Message](edit func(Response)) fault {
	return func(e exchange) error {
		err := e.serve()
		if response, ok := e.response.(Response); ok {
			edit(response)
		}
		return err
	}
}
