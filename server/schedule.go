package server

import (
	"context"
	"sync"
	"time"
)

// schedule collects for a server that is called in its own process. Such a server is never
// closed, so nothing may keep running for it: each call sees to one more collection.
type schedule struct {
	keeper *keeper
	now    func() time.Time

	mu sync.Mutex
	// timer is set from a call until the collection that follows it begins.
	timer *time.Timer
	due   time.Time
}

func (s *schedule) noteCall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if s.due.IsZero() {
		s.due = now.Add(firstCollection)
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(s.due.Sub(now), s.collect)
	} else if !now.Before(s.due) && s.timer.Stop() {
		// The server's clock has run ahead of the timer's.
		s.timer.Reset(0)
	}
}

func (s *schedule) collect() {
	s.mu.Lock()
	s.timer = nil
	s.due = s.now().Add(collectEvery)
	s.mu.Unlock()
	s.keeper.collectOrWarn(context.Background())
}
