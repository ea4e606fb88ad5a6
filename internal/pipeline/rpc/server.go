// Package rpc puts the pipeline behind the API, with tenants, limits and
// collection. Package server is its public face.
package rpc

import (
	"sync"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

// Options configures a Server.
type Options struct {
	// IdleExit ends Serve after this long without a call. Zero never does.
	IdleExit time.Duration
	// Config is required. It is called for each request.
	Config func() *config.Config
	// Now reads the clock. It defaults to time.Now.
	Now func() time.Time
	// CollectAfterCalls makes calls through Conn bring collections, as Serve does.
	CollectAfterCalls bool
}

// Server answers the API from one store, which its caller opens and closes.
type Server struct {
	service  *service
	idleExit time.Duration
	schedule *schedule
}

// New starts nothing until Serve.
func New(s store.Store, options Options) *Server {
	now := options.Now
	if now == nil {
		now = time.Now
	}
	stopping, stages := make(chan struct{}), pipeline.New(withQuota(s), now, options.Config)
	server := &Server{idleExit: options.IdleExit, service: &service{
		store: s, pipeline: stages, config: options.Config, started: time.Now(), keeper: newKeeper(s, stages),
		stopping: stopping, stop: sync.OnceFunc(func() { close(stopping) }),
	}}
	if options.CollectAfterCalls {
		server.schedule = &schedule{keeper: server.service.keeper, now: now}
	}
	return server
}
