package client

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/launch"
)

// localService is a connection to the user's own service, which it starts when
// nothing answers.
type localService struct {
	home home.Dir
	// binary is empty if the service must not be started.
	binary   string
	launcher launch.Launcher
	// replaced means that this client has stopped a service to have it replaced.
	replaced atomic.Bool

	mu   sync.Mutex
	conn *grpc.ClientConn
}

func (l *localService) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	socket, err := l.home.Socket()
	if err != nil {
		return unavailable(err)
	}
	err = l.try(ctx, socket, method, request, reply, opts)
	if err == nil {
		l.launcher.NoteAnswer()
	}
	gone := status.Code(err) == codes.Unavailable
	if status.Code(err) == codes.Unimplemented {
		gone = l.replace(ctx, socket)
	}
	if !gone {
		return err
	}
	if l.binary == "" {
		return unavailable(fmt.Errorf("nothing answers on %s", socket))
	}
	if err := l.launcher.Ensure(ctx, l.binary, l.home); err != nil {
		return unavailable(err)
	}
	// Every request may be repeated: evidence is idempotent, and a transform is a retry.
	return l.try(ctx, socket, method, request, reply, opts)
}

func (l *localService) try(
	ctx context.Context, socket, method string, request, reply any, opts []grpc.CallOption,
) error {
	conn, err := l.connect(socket)
	if err != nil {
		return unavailable(err)
	}
	err = conn.Invoke(ctx, method, request, reply, opts...)
	if code := status.Code(err); code == codes.Canceled && ctx.Err() == nil {
		// Another call found the service gone, and closed the connection under this one.
		return unavailable(err)
	} else if code == codes.Unavailable {
		// A connection that has failed backs off for a second, so it is replaced.
		l.discard(conn)
	}
	return err
}

func (l *localService) connect(socket string) (conn *grpc.ClientConn, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil {
		// The path goes to a dialer, since a target is a URL and a path may hold '#' or '%'.
		l.conn, err = grpc.NewClient("passthrough:///localhost",
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", socket)
			}))
	}
	return l.conn, err
}

func (l *localService) discard(conn *grpc.ClientConn) {
	l.mu.Lock()
	if l.conn == conn {
		l.conn = nil
	}
	l.mu.Unlock()
	conn.Close()
}

func (l *localService) Close() error {
	l.mu.Lock()
	conn := l.conn
	l.mu.Unlock()
	if conn != nil {
		l.discard(conn)
	}
	return nil
}

func (*localService) NewStream(
	context.Context, *grpc.StreamDesc, string, ...grpc.CallOption,
) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "the API has no streams")
}

func unavailable(cause error) error {
	return status.Error(codes.Unavailable, fmt.Sprintf("%v: %v", ErrUnavailable, cause))
}
