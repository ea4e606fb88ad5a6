// Package server is the ibid service, over gRPC and as JSON over HTTP.
package server

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"google.golang.org/grpc"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

// ErrNeedsTLS means that a TCP listener reaches beyond loopback in plain text.
var ErrNeedsTLS = rpc.ErrNeedsTLS

// Options configures a Server. The zero value is ready to use.
type Options struct {
	// IdleExit ends Serve after this long without a call. Zero never does.
	IdleExit time.Duration
	// ConfigFile is followed as it changes. Empty leaves the defaults and the environment.
	ConfigFile string
	// Home, if set, is the folder in which "ibid pause" acts, and plugins learn that
	// redaction is on.
	Home string
	// Now reads the clock. It defaults to time.Now.
	Now func() time.Time
}

// Server answers the API from one store, which its caller opens and closes.
type Server struct{ inner *rpc.Server }

// New returns a server. Use Serve to put it on a socket, or Conn to call it in
// this process.
func New(s store.Store, options Options) *Server {
	watcher := config.Watch(options.ConfigFile, home.Dir(options.Home))
	return &Server{rpc.New(s, rpc.Options{
		IdleExit: options.IdleExit, Config: watcher.Current, Now: options.Now, CollectAfterCalls: true,
	})}
}

// Conn returns a connection that calls the server in this process, with no
// socket. Pass it to the client as Options.Conn. Within 15 minutes of each call the
// server collects in the background.
func (s *Server) Conn() grpc.ClientConnInterface { return s.inner.Conn() }

// Collect removes now what Serve removes every 15 minutes: text that is neither a
// source nor needed by a marker, and whatever has expired.
func (s *Server) Collect(ctx context.Context) error { return s.inner.Collect(ctx) }

// Listeners are where a server answers. Any may be nil.
type Listeners struct {
	// GRPC, with health and reflection, and HTTP, with the same API as JSON, trust
	// every caller. They must be private unix sockets.
	GRPC, HTTP net.Listener
	// TCP serves both protocols to the holders of the config's tokens.
	TCP net.Listener
	// TLS is for TCP, and may be nil only on loopback.
	TLS *tls.Config
}

// Close closes them all.
func (l Listeners) Close() { rpc.Listeners(l).Close() }

// Serve answers until ctx ends, Stop is called or the server has been idle. It
// lets calls in progress finish, and closes the listeners.
func (s *Server) Serve(ctx context.Context, listeners Listeners) error {
	return s.inner.Serve(ctx, rpc.Listeners(listeners))
}
