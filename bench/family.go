package bench

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ibid/ibid/bench/internal/family"
	"github.com/ibid/ibid/internal/report"
)

// familyReplay is the replay of the files that belong together.
type familyReplay struct {
	*run
	running sync.WaitGroup

	mu      sync.Mutex
	outcome *outcome
	err     error
}

// replayFamily returns the figures of a family's sessions, and how many files it has.
func (r *run) replayFamily(ctx context.Context, files *family.Family) (*outcome, int, error) {
	f := &familyReplay{run: r, outcome: r.newOutcome()}
	read := files.Read(ctx, func(session family.Session) { f.start(ctx, session) })
	f.running.Wait()
	for _, file := range read {
		f.note(file)
	}
	return f.outcome, len(read), errors.Join(f.err, ctx.Err())
}

func (f *familyReplay) note(file family.File) {
	for _, cause := range file.Skipped {
		f.outcome.skip(file.Path, cause)
	}
	if !file.Recording {
		return
	}
	f.outcome.Files++
	f.outcome.Broken = f.outcome.Broken || file.Broken
	ofThisFile := func(problem report.Problem) bool { return problem.File == file.Path }
	if slices.ContainsFunc(f.outcome.Skipped, ofThisFile) {
		f.outcome.Incomplete++
	}
}

// start hands a session to an idle worker, or replays it here if none is idle.
func (f *familyReplay) start(ctx context.Context, session family.Session) {
	f.running.Add(1)
	handedOver := f.workers.TryGo(func() error {
		defer f.running.Done()
		f.replay(ctx, session)
		return nil
	})
	if !handedOver {
		f.running.Done()
		f.replay(ctx, session)
	}
}

// replay adds a session's figures to f.outcome, or its error to f.err.
func (f *familyReplay) replay(ctx context.Context, session family.Session) {
	part, err := f.replaySession(ctx, report.Origin{File: session.File, Format: session.Format}, session.Events)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.err = errors.Join(f.err, err)
		return
	}
	f.outcome.merge(part)
}
