package bench

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report"
)

// errInterleaved means that a session went on after another had begun.
var errInterleaved = errors.New("the file's sessions are interleaved")

// replayFile keeps files apart: two may be copies of one session, and the copy
// must not pass for repetition.
func (r *run) replayFile(ctx context.Context, path string) (*outcome, error) {
	file, err := recording.Open(path, sqlite.Open)
	if err != nil {
		part := r.newOutcome()
		part.skip(path, strings.TrimPrefix(err.Error(), path+": "))
		return part, nil
	}
	defer file.Close()
	part, err := r.replaySessions(ctx, path, file, nil)
	if !errors.Is(err, errInterleaved) {
		return part, err
	}
	lengths := map[string]int{}
	for e, err := range file.Events() {
		if err == nil {
			lengths[e.Session]++
		}
	}
	return r.replaySessions(ctx, path, file, lengths)
}

// fileReplay is one pass over a file.
type fileReplay struct {
	*run
	origin report.Origin
	// lengths has the number of events in each session. It is nil on a first pass,
	// which takes a session to end where the next begins.
	lengths map[string]int
	// open has the events of the sessions that have not ended, and current names the latest.
	open    map[string][]event.Event
	current string
	ended   map[string]bool
	running sync.WaitGroup

	mu      sync.Mutex
	outcome *outcome
	err     error
}

// replaySessions replays each session of a file once it has ended.
func (r *run) replaySessions(
	ctx context.Context, path string, file *recording.File, lengths map[string]int,
) (*outcome, error) {
	f := &fileReplay{
		run: r, origin: report.Origin{File: path, Format: file.Format}, lengths: lengths,
		open: map[string][]event.Event{}, ended: map[string]bool{}, outcome: r.newOutcome(),
	}
	defer f.running.Wait()
	problems := r.newOutcome()
	var lastErr error
	for e, err := range file.Events() {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// Only the very last line can have been cut short by a host that is still writing.
		problems.Broken = problems.Broken || lastErr != nil
		lastErr = err
		if err != nil {
			problems.skip(path, err.Error())
			continue
		}
		if err := f.add(ctx, e); err != nil {
			return nil, err
		}
	}
	for _, events := range f.open {
		f.replay(ctx, events)
	}
	f.running.Wait()
	problems.Broken = problems.Broken || lastErr != nil && !errors.Is(lastErr, event.ErrCutShort)
	f.outcome.merge(problems)
	f.outcome.Files = 1
	if len(f.outcome.Skipped) > 0 {
		f.outcome.Incomplete = 1
	}
	return f.outcome, f.err
}

// add puts an event in its session, and ends the sessions that it shows to be over.
func (f *fileReplay) add(ctx context.Context, e event.Event) error {
	if f.lengths == nil {
		if f.ended[e.Session] {
			return errInterleaved
		}
		if e.Session != f.current && len(f.open[f.current]) > 0 {
			f.end(ctx, f.current)
		}
	}
	f.current = e.Session
	f.open[e.Session] = append(f.open[e.Session], e)
	if len(f.open[e.Session]) == f.lengths[e.Session] {
		f.end(ctx, e.Session)
	}
	return nil
}

// end hands a session to an idle worker, or replays it here if none is idle.
func (f *fileReplay) end(ctx context.Context, session string) {
	events := f.open[session]
	delete(f.open, session)
	f.ended[session] = true

	f.running.Add(1)
	handedOver := f.workers.TryGo(func() error {
		defer f.running.Done()
		f.replay(ctx, events)
		return nil
	})
	if !handedOver {
		f.running.Done()
		f.replay(ctx, events)
	}
}

// replay adds a session's figures to f.outcome, or its error to f.err.
func (f *fileReplay) replay(ctx context.Context, events []event.Event) {
	part, err := f.replaySession(ctx, f.origin, events)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.err = errors.Join(f.err, err)
		return
	}
	f.outcome.merge(part)
}
