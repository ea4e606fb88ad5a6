// Package pipeline makes every decision about a tool result: what the context
// still has, what to fold, and what to record. The service and the benchmark
// both run it.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

// The profiles.
const (
	// Observe counts and changes nothing.
	Observe = "observe"
	// Exact replaces repeats with references.
	Exact = "exact"
	// DefaultProfile applies where a request names none.
	DefaultProfile = Exact
)

const (
	defaultContext = "main"
	defaultHorizon = 200_000
	// cachedContexts bounds memory. Any other context is rebuilt from its records.
	cachedContexts = 64
)

// Errors that callers act on.
var (
	ErrInvalid   = errors.New("invalid request")
	ErrUnknownID = errors.New("unknown id")
)

// Profiles lists the profiles by how much they may change.
func Profiles() []string { return []string{Observe, Exact} }

// Pipeline is safe for concurrent use, and several may share one store.
type Pipeline struct {
	store   store.Store
	now     func() time.Time
	readers *lru.Cache[store.Key, *reader]
}

// New returns a pipeline that records in s and reads the time from now.
func New(s store.Store, now func() time.Time) *Pipeline {
	readers, _ := lru.New[store.Key, *reader](cachedContexts) // fails only for a size below 1
	return &Pipeline{store: s, now: now, readers: readers}
}

// scope is whom a request is about, and under which settings.
type scope struct {
	key     store.Key
	profile string
	counter *tokens.Counter
	horizon int64
	prune   *ibidv1.PruneRule
}

type scopedRequest interface {
	GetSession() string
	GetContext() string
	GetSettings() *ibidv1.Settings
}

func newScope(tenant string, request scopedRequest) (scope, error) {
	settings := request.GetSettings()
	s := scope{
		key: store.Key{
			Session: store.Session{Tenant: tenant, ID: request.GetSession()},
			Context: cmp.Or(request.GetContext(), defaultContext),
		},
		profile: cmp.Or(settings.GetProfile(), DefaultProfile),
		horizon: int64(cmp.Or(settings.GetHorizonTokens(), defaultHorizon)),
		prune:   settings.GetPrune(),
	}
	if s.key.Session.ID == "" {
		return s, fmt.Errorf("%w: the session is missing", ErrInvalid)
	}
	if max(len(s.key.Session.ID), len(s.key.Context)) > ibidv1.MaxNameBytes {
		return s, fmt.Errorf("%w: a session or context name is over %d bytes", ErrInvalid, ibidv1.MaxNameBytes)
	}
	err := CheckProfile(s.profile)
	if err == nil {
		s.counter, err = tokens.Load(settings.GetEncoding())
	}
	if err != nil {
		return s, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return s, nil
}

// CheckProfile says what is wrong with a profile's name, if anything.
func CheckProfile(profile string) error {
	for _, known := range Profiles() {
		if profile == known {
			return nil
		}
	}
	return fmt.Errorf("unknown profile %q: use %s", profile, strings.Join(Profiles(), " or "))
}
