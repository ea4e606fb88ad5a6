// Package pipeline makes every decision about a tool result: what the context
// still has, what to fold, and what to record. The service and the benchmark
// both run it.
package pipeline

import (
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/store"
)

// Errors that callers act on.
var (
	ErrInvalid   = errors.New("invalid request")
	ErrUnknownID = errors.New("unknown id")
)

// Pipeline is safe for concurrent use, and several may share one store.
type Pipeline struct {
	store   store.Store
	now     func() time.Time
	config  func() *config.Config
	readers *lru.Cache[store.Key, *reader]
	// large bounds the bytes of large evidence that are being examined.
	large *semaphore.Weighted
}

// New returns a pipeline that records in s and asks for the time and the config at
// each call.
func New(s store.Store, now func() time.Time, current func() *config.Config) *Pipeline {
	readers, _ := lru.New[store.Key, *reader](int(max(current().Serve.CachedContexts, 1))) // fails only for a size below 1
	return &Pipeline{store: s, now: now, config: current, readers: readers, large: semaphore.NewWeighted(ibidv1.MaxResultBytes)}
}
