package pipeline

import (
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/store"
)

// Errors that callers act on.
var (
	ErrInvalid   = errors.New("invalid request")
	ErrUnknownID = errors.New("unknown id")
)

// Pipeline is safe for concurrent use, and several may share one store.
type Pipeline struct {
	store    store.Store
	now      func() time.Time
	config   func() *config.Config
	contexts *lru.Cache[store.Key, *openContext]
	// large bounds the bytes of large evidence that are being examined.
	large   *semaphore.Weighted
	handled handled
	echoes  echoes
	clean   cleanTexts

	announcer announcer
	// turns has the time of each session's latest request by an agent, while prompts may be refused.
	turns *lru.Cache[store.Session, time.Time]
}

// New returns a pipeline that records in s and asks for the time and the config at
// each call.
func New(s store.Store, now func() time.Time, current func() *config.Config) *Pipeline {
	contexts := newLRU[store.Key, *openContext](int(current().Serve.CachedContexts))
	return &Pipeline{
		store: s, now: now, config: current,
		contexts: contexts, large: semaphore.NewWeighted(maxResultBytes),
		handled: handled{newLRU[handledKey, struct{}](maxHandled)},
		echoes:  echoes{recent: newLRU[billKey, []*recentBill](maxRecentBills)},
		clean:   cleanTexts{newLRU[cleanKey, struct{}](maxCleanTexts)},

		announcer: announcer{known: newLRU[toldKey, budget.State](maxKnownStates)},
		turns:     newLRU[store.Session, time.Time](maxTurns),
	}
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](max(size, 1)) // fails only for a size below 1
	return cache
}
