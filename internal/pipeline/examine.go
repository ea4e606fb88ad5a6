package pipeline

import (
	"bytes"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

const (
	// spareBytes of a request's evidence are examined however little time there is.
	spareBytes = 128 << 10
	// Texts from this size on take turns, since the work takes many times their size in memory.
	largeText = 1 << 20
	// An estimate reads this many samples, of at most sampleBytes each.
	samples     = 32
	sampleBytes = 512
)

// findings are what is slow to learn about a text that the caller showed.
type findings struct {
	tokens int
	call   toolcall.Call
	// secret means that the text may not be stored.
	secret bool
}

// examiner counts a request's evidence and searches it for secrets, as far as there
// is time. Clients send evidence again until a request succeeds, so a text that took
// too long would fail every later call of its context.
type examiner struct {
	*scope
	large *semaphore.Weighted
	// incoming are the results of the same request, whose calls have been read already.
	incoming []*job
	spare    int
	// patience ends when the rest of the caller's time is needed for the answer.
	patience context.Context
}

type waitKey struct{}

// AssumeWait says how long a caller that names no deadline is likely to wait.
func AssumeWait(ctx context.Context, wait time.Duration) context.Context {
	return context.WithValue(ctx, waitKey{}, wait)
}

// patienceOf gives evidence a third of the time that is left. The rest is for storing
// it, and for the result.
func patienceOf(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/3)
	}
	if wait, ok := ctx.Value(waitKey{}).(time.Duration); ok {
		return context.WithTimeout(ctx, wait/3)
	}
	return context.WithCancel(ctx)
}

// examine reads a shown item, whose text and call's arguments are given.
func (e *examiner) examine(tool, text string, arguments []byte) findings {
	size := len(text) + len(arguments)
	if size <= e.spare {
		e.spare -= size
		return e.inFull(context.Background(), tool, text, arguments)
	}
	share := int64(min(size, maxResultBytes))
	if size < largeText {
		share = 0
	}
	if e.patience.Err() != nil || share > 0 && e.large.Acquire(e.patience, share) != nil {
		return e.skim(tool, text)
	}
	// A count or a search cannot be interrupted, so it runs where it can be left behind.
	done := make(chan findings, 1)
	go func() {
		defer close(done)
		defer e.large.Release(share)
		defer logPanic("examining a text")
		done <- e.inFull(e.patience, tool, text, arguments)
	}()
	select {
	case found, ok := <-done:
		if ok {
			return found
		}
	case <-e.patience.Done():
	}
	return e.skim(tool, text)
}

// inFull takes the text for a secret if ctx ends before it was searched.
func (e *examiner) inFull(ctx context.Context, tool, text string, arguments []byte) findings {
	found := findings{tokens: e.counter.Count(text), call: e.callOf(tool, arguments)}
	found.secret = ctx.Err() != nil || toolcall.HoldsKey(text) || e.redactor.Finds(text)
	return found
}

// callOf spares reading a call twice, as it mostly arrives together with its result.
func (e *examiner) callOf(tool string, arguments []byte) toolcall.Call {
	for _, j := range e.incoming {
		if j.Tool == tool && bytes.Equal(j.Arguments, arguments) {
			return j.call
		}
	}
	return e.readCall(tool, arguments)
}

// skim lets a text take up its room in the context without becoming a source.
func (s *scope) skim(tool, text string) findings {
	return findings{tokens: s.estimate(text), call: toolcall.Read(tool, nil), secret: true}
}

// estimate counts evenly spaced samples.
func (s *scope) estimate(text string) int {
	count := min(max(len(text)/(16*sampleBytes), 1), samples)
	stride := len(text) / count
	size := min(stride, sampleBytes)
	var counted int64
	for i := range count {
		counted += int64(s.counter.Count(text[i*stride:][:size]))
	}
	return int(counted * int64(len(text)) / int64(max(count*size, 1)))
}
