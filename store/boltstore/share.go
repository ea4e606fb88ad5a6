package boltstore

import (
	"context"
	"slices"
	"sync"
)

// maxShared bounds the work that one slow transaction makes others wait for.
const maxShared = 256

// A job is a write that can share a transaction, and so a sync, with others.
// Both of its functions may run more than once.
type job struct {
	// check only reads, so a job that it refuses costs the others nothing.
	check, apply func(*batch) error

	err  error
	done chan struct{}
}

// A batch is a write transaction that several jobs use in turn.
type batch struct {
	tables
	// added is the size of the bodies that earlier jobs have written.
	added int64
	// settled has the bodies to pack if the transaction is committed.
	settled []lot
}

type queue struct {
	mu   sync.Mutex
	jobs []*job
}

func (q *queue) add(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, j)
}

func (q *queue) withdraw(j *job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.jobs, j)
	if i >= 0 {
		q.jobs = slices.Delete(q.jobs, i, i+1)
	}
	return i >= 0
}

func (q *queue) take() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.jobs), maxShared)
	taken := slices.Clone(q.jobs[:n])
	q.jobs = slices.Delete(q.jobs, 0, n)
	return taken
}

// share runs j with whatever else is waiting. Whoever gets the write lock works
// for all, so a lone caller starts at once, and a batch is what arrived during
// the one before.
func (s *Store) share(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j.done = make(chan struct{})
	s.waiting.add(j)
	for {
		select {
		case s.writing <- struct{}{}:
			s.lead(j)
		case <-j.done:
		case <-ctx.Done():
			if s.waiting.withdraw(j) {
				return ctx.Err()
			}
			<-j.done
		}
		if j.finished() {
			return j.err
		}
	}
}

func (j *job) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (s *Store) lead(own *job) {
	defer func() { <-s.writing }()
	if own.finished() {
		return
	}
	jobs := s.waiting.take()
	s.run(jobs)
	for _, j := range jobs {
		close(j.done)
	}
}

// run sets each job's outcome. If the transaction fails, each job is run again alone,
// so that a damaged log or a lack of room fails only those that it concerns.
func (s *Store) run(jobs []*job) {
	b := &batch{}
	err := s.write(func(t tables) error {
		b.tables = t
		outcome := errUnchanged
		for _, j := range jobs {
			j.err = s.notice(j.check(b))
			if j.err != nil {
				continue
			}
			if err := j.apply(b); err != nil {
				return err
			}
			outcome = nil
		}
		return outcome
	})
	switch {
	case err == nil:
		s.packLater(b.settled)
	case len(jobs) == 1:
		jobs[0].err = err
	default:
		for i := range jobs {
			s.run(jobs[i : i+1])
		}
	}
}
