// Package server is the ibid service, over gRPC and as JSON over HTTP.
package server

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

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
type Server struct {
	service  *service
	idleExit time.Duration
	schedule *schedule
}

// New returns a server. Use Serve to put it on a socket, or Conn to call it in
// this process.
func New(s store.Store, options Options) *Server {
	now := options.Now
	if now == nil {
		now = time.Now
	}
	current := config.Watch(options.ConfigFile, home.Dir(options.Home)).Current
	m := newMetrics()
	counted := &countingStore{Store: &quotaStore{Store: s}, metrics: m.tenants}
	p := pipeline.New(withOptionsOf(s, counted), now, current)
	k := newKeeper(s, p)
	stopping := make(chan struct{})
	return &Server{
		idleExit: options.IdleExit,
		schedule: &schedule{keeper: k, now: now},
		service: &service{
			Service: rpc.Service{Pipeline: p}, store: s, config: current, keeper: k, now: now, started: time.Now(),
			metrics: m, stopping: stopping, stop: sync.OnceFunc(func() { close(stopping) }),
		},
	}
}

// Conn returns a connection that calls the server in this process, with no
// socket. Pass it to the client as Options.Conn. Within 15 minutes of each call the
// server collects in the background.
func (s *Server) Conn() grpc.ClientConnInterface {
	return rpc.Conn{Service: s.service, AfterCall: s.schedule.noteCall}
}

// Collect removes now what Serve removes every 15 minutes: text that is neither a
// source nor needed by a marker, and whatever has expired.
func (s *Server) Collect(ctx context.Context) error { return s.service.keeper.collect(ctx) }
