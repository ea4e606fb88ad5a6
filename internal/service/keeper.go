package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/probe"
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

	mu sync.Mutex
	// residue means that text was removed since the file was last rewritten.
	residue   bool
	rewritten time.Time
}

func (k *keeper) run(ctx context.Context) {
	for wait := firstCollection; ; wait = collectEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := k.collect(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("old text was not removed", "error", err)
		}
	}
}

// Collect runs one collection now.
func (s *Server) Collect(ctx context.Context) error { return s.service.keeper.collect(ctx) }

func (k *keeper) collect(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	tenants, err := k.store.Tenants(ctx)
	if err != nil {
		return err
	}
	file, isFile := k.store.(store.Compactor)
	var kept int64
	var failure error
	for _, tenant := range tenants {
		collected, err := k.pipeline.Collect(ctx, tenant)
		if k.residue = k.residue || collected.Chunks+collected.Records > 0; err != nil {
			// One tenant's trouble must not keep the others' text.
			failure = errors.Join(failure, err)
		}
		if collected != (store.Collected{}) {
			slog.Info("collected", "chunks", collected.Chunks, "markers", collected.References, "sessions", collected.Sessions, "damaged", collected.Damaged)
		}
		if stats, err := k.store.Stats(ctx, tenant); err == nil {
			kept += stats.StoredBytes
		}
	}
	if isFile && (file.Wasteful() || k.residue && (kept < largeStore || time.Since(k.rewritten) > rewriteEvery)) {
		return errors.Join(failure, k.rewrite(ctx, file))
	}
	return failure
}

func (k *keeper) forget(ctx context.Context, tenant string, sessions []string) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	count, err := k.pipeline.Forget(ctx, tenant, sessions)
	if file, isFile := k.store.(store.Compactor); isFile && err == nil && !probe.Only(sessions) {
		k.residue = true
		err = k.rewrite(ctx, file)
	}
	return count, err
}

func (k *keeper) rewrite(ctx context.Context, file store.Compactor) error {
	if err := file.Compact(ctx); err != nil {
		return fmt.Errorf("removed text is still in the file's free pages: %w", err)
	}
	k.residue, k.rewritten = false, time.Now()
	return nil
}
