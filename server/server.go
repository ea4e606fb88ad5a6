// Package server is the ibid service, over gRPC and as JSON over HTTP.
package server

import (
	"sync"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/internal/pipeline"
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
	// Config, if set, is used in place of the file and the environment. Only
	// ibid's own commands can make one.
	Config *config.Config
	// Now reads the clock. It defaults to time.Now.
	Now func() time.Time
}

// Server answers the API from one store, which its caller opens and closes.
type Server struct {
	service  *service
	idleExit time.Duration
}

// New returns a server. Use Serve to put it on a socket, or Conn to call it in
// this process.
func New(s store.Store, options Options) *Server {
	now := options.Now
	if now == nil {
		now = time.Now
	}
	current := func() *config.Config { return options.Config }
	if options.Config == nil {
		current = config.Watch(options.ConfigFile, home.Dir(options.Home)).Current
	}
	stopping, stages := make(chan struct{}), pipeline.New(withQuota(s), now, current)
	return &Server{idleExit: options.IdleExit, service: &service{
		store: s, pipeline: stages, config: current, started: time.Now(), keeper: &keeper{store: s, pipeline: stages},
		stopping: stopping, stop: sync.OnceFunc(func() { close(stopping) }),
	}}
}
