package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

const (
	// A service that was started on demand idles for longer than collectEvery, so it
	// collects after its last call.
	firstCollection = time.Minute
	collectEvery    = 15 * time.Minute
	// A large file is rewritten for the sake of removed text only this often.
	largeStore   = 64 << 20
	rewriteEvery = 12 * time.Hour
)

// keeper removes what is no longer needed.
type keeper struct {
	store    store.Store
	pipeline *pipeline.Pipeline

	// turn guards what follows. It is a lock that a caller can give up on.
	turn *semaphore.Weighted
	// residue means that text was removed since the file was last rewritten.
	residue   bool
	rewritten time.Time
}

func newKeeper(s store.Store, p *pipeline.Pipeline) *keeper {
	return &keeper{store: s, pipeline: p, turn: semaphore.NewWeighted(1)}
}

func (k *keeper) inTurn(ctx context.Context, work func() error) error {
	if err := k.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer k.turn.Release(1)
	return work()
}

func (k *keeper) run(ctx context.Context) {
	for wait := firstCollection; ; wait = collectEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		k.collectOrWarn(ctx)
	}
}

func (k *keeper) collectOrWarn(ctx context.Context) {
	if err := k.collect(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("old text was not removed", "error", err)
	}
}

// collect takes a turn for each tenant, so that a call to forget gets in between them.
func (k *keeper) collect(ctx context.Context) error {
	tenants, err := k.store.Tenants(ctx)
	if err != nil {
		return err
	}
	var kept int64
	var failure error
	for _, tenant := range tenants {
		// One tenant's trouble must not keep the others' text.
		failure = errors.Join(failure, k.inTurn(ctx, func() error { return k.collectFor(ctx, tenant) }))
		if stats, err := k.store.Stats(ctx, tenant); err == nil {
			kept += stats.StoredBytes
		}
	}
	return errors.Join(failure, k.rewriteIf(ctx, func(file store.Compactor) bool {
		return file.Wasteful() || k.residue && (kept < largeStore || time.Since(k.rewritten) > rewriteEvery)
	}))
}

func (k *keeper) collectFor(ctx context.Context, tenant string) error {
	collected, err := k.pipeline.Collect(ctx, tenant)
	k.residue = k.residue || collected.Chunks+collected.Records > 0
	if collected != (store.Collected{}) {
		slog.Info("collected", "chunks", collected.Chunks, "markers", collected.References,
			"sessions", collected.Sessions, "damaged", collected.Damaged)
	}
	return err
}

// settle does a rewrite that was put off, which the next process would not know of.
func (k *keeper) settle(ctx context.Context) {
	if err := k.rewriteIf(ctx, func(store.Compactor) bool { return k.residue }); err != nil {
		slog.Warn("the store was not rewritten", "error", err)
	}
}

func (k *keeper) forget(ctx context.Context, tenant string, sessions []string) (count int, err error) {
	err = k.inTurn(ctx, func() error {
		count, err = k.pipeline.Forget(ctx, tenant, sessions)
		if probe.Only(sessions) {
			return err
		}
		// Even a call that fails may have removed some.
		k.residue = k.residue || count > 0
		if file, isFile := k.store.(store.Compactor); isFile && err == nil {
			k.residue = true
			return k.rewrite(ctx, file)
		}
		return err
	})
	return count, err
}

func (k *keeper) rewriteIf(ctx context.Context, due func(store.Compactor) bool) error {
	file, isFile := k.store.(store.Compactor)
	if !isFile {
		return nil
	}
	return k.inTurn(ctx, func() error {
		if !due(file) {
			return nil
		}
		return k.rewrite(ctx, file)
	})
}

func (k *keeper) rewrite(ctx context.Context, file store.Compactor) error {
	if err := file.Compact(ctx); err != nil {
		return fmt.Errorf("removed text is still in the file's free pages: %w", err)
	}
	k.residue, k.rewritten = false, time.Now()
	return nil
}
