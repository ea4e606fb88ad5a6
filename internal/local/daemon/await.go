package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/valkeystore"
)

const (
	// firstAnswerTime is how long the listeners wait for a shared store. One that is up answers
	// sooner, so the first call finds it open, and a mistake in its settings ends the service.
	firstAnswerTime = 3 * time.Second
	reopenEvery     = time.Second
)

type opening struct {
	opened *valkeystore.Store
	err    error
}

// openOrAwait returns the shared store or, if that is not up yet, one that fails until it is.
func openOrAwait(ctx context.Context) (store.Store, error) {
	ctx, stop := context.WithCancel(ctx)
	attempt := tryToOpen(ctx)
	select {
	case first := <-attempt:
		if !isNotUp(first.err) {
			stop()
			if first.err != nil {
				return nil, first.err
			}
			return first.opened, nil
		}
		attempt <- first
	case <-time.After(firstAnswerTime):
	}
	awaited := &awaitedStore{stop: stop, settled: make(chan struct{})}
	go awaited.await(ctx, attempt)
	return awaited, nil
}

func tryToOpen(ctx context.Context) chan opening {
	outcome := make(chan opening, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, connectTime)
		defer cancel()
		opened, err := valkeystore.Open(ctx, home.StoreURL())
		outcome <- opening{opened, err}
	}()
	return outcome
}

// isNotUp tells a server that is absent or starting from one that answers and is refused.
func isNotUp(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		// That is a TLS server's refusal.
		return failed.Op != "remote error"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded) ||
		redis.IsLoadingError(err) || redis.IsClusterDownError(err)
}

// await goes on after any error, since a cluster that is being formed gives many.
func (s *awaitedStore) await(ctx context.Context, attempt chan opening) {
	defer close(s.settled)
	for logged := ""; ; attempt = tryToOpen(ctx) {
		outcome := <-attempt
		if outcome.err == nil {
			s.opened.Store(outcome.opened)
			slog.Info("the store is open")
			return
		}
		if cause := outcome.err.Error(); cause != logged && ctx.Err() == nil {
			slog.Warn("waiting for the store", "error", cause)
			logged = cause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reopenEvery):
		}
	}
}
