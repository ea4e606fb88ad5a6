package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

// metered counts the bytes that the server reads.
type metered struct {
	net.Listener
	read atomic.Int64
}

func (m *metered) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	return meteredConn{conn, &m.read}, err
}

type meteredConn struct {
	net.Conn
	read *atomic.Int64
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

// stalled lists sessions only once it is released.
type stalled struct {
	store.Store
	entered, release chan struct{}
}

func (s stalled) Sessions(ctx context.Context, tenant string) ([]string, error) {
	s.entered <- struct{}{}
	<-s.release
	return s.Store.Sessions(ctx, tenant)
}

// sender calls one of the API's methods.
type sender func(ctx context.Context, method string, request proto.Message) error

func overGRPC(t *testing.T, address string) sender {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return func(ctx context.Context, method string, request proto.Message) error {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer token")
		return conn.Invoke(ctx, method, request, &ibidv1.StopResponse{})
	}
}

func overHTTP(address string, body func([]byte) io.Reader) sender {
	return func(ctx context.Context, method string, request proto.Message) error {
		data, _ := proto.Marshal(request)
		post, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+method, body(data))
		post.Header.Set("Content-Type", "application/proto")
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(post)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("status %s", response.Status)
		}
		return nil
	}
}

func TestLargeRequestsWaitUnread(t *testing.T) {
	const size = 70 << 20
	large := &ibidv1.ForgetRequest{All: true}
	large.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 99, protowire.BytesType), make([]byte, size)))
	configFile := filepath.Join(t.TempDir(), "config.toml")
	tenant := fmt.Appendf(nil, "[[tenant]]\nname = 'a'\ntoken_sha256 = %q\n", config.DigestOf("token"))
	if err := os.WriteFile(configFile, tenant, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, way := range []string{"gRPC", "gRPC on the shared port", "HTTP", "chunked HTTP"} {
		t.Run(way, func(t *testing.T) {
			inner, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			listener, address := &metered{Listener: inner}, inner.Addr().String()
			listeners, send := server.Listeners{HTTP: listener}, overGRPC(t, address)
			switch way {
			case "gRPC":
				listeners = server.Listeners{GRPC: listener}
			case "gRPC on the shared port":
				listeners = server.Listeners{TCP: listener}
			case "HTTP":
				send = overHTTP(address, func(data []byte) io.Reader { return bytes.NewReader(data) })
			default:
				send = overHTTP(address, func(data []byte) io.Reader { return io.MultiReader(bytes.NewReader(data)) })
			}
			kept := stalled{memstore.New(), make(chan struct{}, 4), make(chan struct{})}
			go func() { _ = server.New(kept, server.Options{ConfigFile: configFile}).Serve(t.Context(), listeners) }()

			var calls sync.WaitGroup
			defer calls.Wait()
			defer close(kept.release)
			for range 2 {
				calls.Go(func() {
					if err := send(t.Context(), ibidv1.IbidService_Forget_FullMethodName, large); err != nil {
						t.Error(err)
						kept.entered <- struct{}{}
					}
				})
			}
			<-kept.entered
			if err := send(t.Context(), ibidv1.IbidService_CountTokens_FullMethodName, &ibidv1.CountTokensRequest{}); err != nil {
				t.Errorf("a small request: %v", err)
			}
			// Waiting longer could only make this fail.
			time.Sleep(200 * time.Millisecond)
			if read := listener.read.Load(); read > size+8<<20 {
				t.Errorf("%d MiB were read, of two requests of %d MiB", read>>20, size>>20)
			}
		})
	}
}
