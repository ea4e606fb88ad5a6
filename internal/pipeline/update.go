package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// maxAttempts bounds the retries when another process writes the same context.
const maxAttempts = 8

// update is one request's work on a context. It changes the cache as it goes and
// ends in at most one commit.
type update struct {
	scope
	*cache
	store    store.Store
	now      time.Time
	examiner *examiner
	// noText says why the store refused this update's text. Items are then counted, not stored.
	noText ibidv1.PassReason

	spentBefore, spentToday int64
	changes                 []*stored.Change
	commit                  store.Commit
}

// update runs work on an up-to-date context and commits what it changed. Work
// may run more than once.
func (p *Pipeline) update(ctx context.Context, s scope, work func(*update) error) error {
	r := p.readerOf(s.key)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}

	patience, losePatience := patienceOf(ctx)
	defer losePatience()
	if r.abandoned {
		// This request probably brings the same evidence, which took too long.
		losePatience()
	}
	defer func() { r.abandoned = ctx.Err() != nil }()

	noText := folded
	for attempt := 1; ; attempt++ {
		u := &update{scope: s, cache: &r.cache, store: p.store, now: p.now(), noText: noText}
		u.examiner = &examiner{scope: s, large: p.large, spare: spareBytes, patience: patience}
		err := u.run(ctx, work)
		if errors.Is(err, store.ErrCollision) {
			noText = ibidv1.PassReason_PASS_REASON_HASH_COLLISION
		}
		full := errors.Is(err, store.ErrFull) && noText == folded
		if full {
			noText = ibidv1.PassReason_PASS_REASON_STORE_FULL
		}
		retry := full || errors.Is(err, store.ErrStale) || errors.Is(err, store.ErrIDTaken) || errors.Is(err, store.ErrCollision)
		if !retry || attempt == maxAttempts {
			return err
		}
	}
}

func (u *update) run(ctx context.Context, work func(*update) error) error {
	panicked := true
	defer func() {
		if panicked {
			*u.cache = cache{}
		}
	}()
	err := u.transact(ctx, work)
	if err != nil {
		// The ledger may be ahead of the store.
		u.rewind()
	}
	panicked = false
	return err
}

func (u *update) transact(ctx context.Context, work func(*update) error) error {
	if err := u.load(ctx); err != nil {
		return err
	}
	if err := work(u); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return u.save(ctx)
}

func (u *update) load(ctx context.Context) error {
	err := u.catchUp(ctx)
	if errors.Is(err, store.ErrCorrupt) {
		// An empty context is always safe to assume.
		slog.Warn("a context's log was damaged, and starts again", "error", err)
		*u.cache = cache{}
		if err = u.store.Reset(ctx, u.key); err == nil {
			err = u.catchUp(ctx)
		}
	}
	return err
}

func (u *update) catchUp(ctx context.Context) error {
	tail, err := u.store.Load(ctx, u.key, u.version)
	if err != nil {
		return fmt.Errorf("load the context: %w", err)
	}
	if tail.Whole {
		u.rewind()
	}
	for _, data := range tail.Records {
		var record stored.Record
		if err := proto.Unmarshal(data, &record); err != nil {
			return fmt.Errorf("read a record: %w: %w", store.ErrCorrupt, err)
		}
		u.ledger.ApplyRecord(&record)
		u.prepaid.follow(record.GetChanges()...)
	}
	if tail.Whole {
		u.adoptIndex()
	}
	u.version, u.spentBefore = tail.Version, tail.Spent
	return nil
}

func (u *update) save(ctx context.Context) error {
	if len(u.changes) == 0 {
		return nil
	}
	var snapshot *stored.Snapshot
	if u.ledger.SnapshotIsDue() {
		snapshot, u.commit.Restart = u.ledger.TakeSnapshot(), true
	}
	record, err := proto.Marshal(&stored.Record{
		UnixMillis: u.now.UnixMilli(), Changes: u.changes, Snapshot: snapshot, HorizonTokens: uint32(u.horizon),
		Host: shortID(u.settings.GetHost()), WindowTokens: u.settings.GetWindowTokens(),
	})
	if err != nil {
		return fmt.Errorf("write a record: %w", err)
	}
	u.commit.Key, u.commit.After, u.commit.Record, u.commit.Day = u.key, u.version, record, budget.DayOf(u.now)
	if probe.Is(u.key.Session.ID) {
		u.commit.Day = "" // no model reads it, so it spends nothing of the day's budget
	}
	if u.version, err = u.store.Commit(ctx, u.commit); err != nil {
		return fmt.Errorf("record the change: %w", err)
	}
	return nil
}

func (u *update) apply(change *stored.Change) {
	u.changes = append(u.changes, change)
	u.ledger.Apply(change, u.now)
	u.prepaid.follow(change)
}

// keep stores text with the commit and returns its chunks.
func (u *update) keep(text string) []store.Chunk {
	first := len(u.commit.Chunks)
	for _, piece := range dedup.Split(text) {
		u.commit.Chunks = append(u.commit.Chunks, store.NewChunk([]byte(piece)))
	}
	return u.commit.Chunks[first:]
}

func addressesOf[A ~uint64](chunks []store.Chunk) []A {
	addresses := make([]A, len(chunks))
	for i, chunk := range chunks {
		addresses[i] = A(chunk.Address)
	}
	return addresses
}
