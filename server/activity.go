package server

import (
	"context"
	"sync/atomic"
	"time"
)

// activity tells when the server has been idle.
type activity struct {
	calls atomic.Int64
	last  atomic.Int64
}

func (a *activity) begin() (end func()) {
	a.calls.Add(1)
	return func() {
		a.last.Store(time.Now().UnixNano())
		a.calls.Add(-1)
	}
}

// idleFor closes its channel once no call has run for limit.
func (a *activity) idleFor(ctx context.Context, limit time.Duration) <-chan struct{} {
	if limit <= 0 {
		return nil
	}
	idle := make(chan struct{})
	go func() {
		for left := limit; left > 0 || a.calls.Load() > 0; left = limit - time.Since(time.Unix(0, a.last.Load())) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(left, limit/10)):
			}
		}
		close(idle)
	}()
	return idle
}
