package bench

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report"
)

// errInterleaved means that a session went on after another had begun.
var errInterleaved = errors.New("the file's sessions are interleaved")

// replayFile keeps files apart: two may be copies of one session, and the copy
// must not pass for repetition.
func (r *run) replayFile(ctx context.Context, path string) (*Report, error) {
	file, err := recording.Open(path)
	if err != nil {
		part := r.newReport()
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
	origin  report.Origin
	running sync.WaitGroup

	mu     sync.Mutex
	report *Report
	err    error
}

// replaySessions replays each session once it has ended: after as many events as
// lengths gives it, or with no lengths, where the next begins.
func (r *run) replaySessions(ctx context.Context, path string, file *recording.File, lengths map[string]int) (*Report, error) {
	f := &fileReplay{run: r, origin: report.Origin{File: path, Format: file.Format}, report: r.newReport()}
	defer f.running.Wait()
	open, ended, problems := map[string][]event.Event{}, map[string]bool{}, r.newReport()
	end := func(id string, share bool) {
		f.start(ctx, open[id], share)
		delete(open, id)
		ended[id] = true
	}
	var current string
	var last error
	for e, err := range file.Events() {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// Only the very last line can have been cut short by a host that is still writing.
		problems.Broken = problems.Broken || last != nil
		if last = err; err != nil {
			problems.skip(path, err.Error())
			continue
		}
		if lengths == nil && ended[e.Session] {
			return nil, errInterleaved
		}
		if lengths == nil && len(open[current]) > 0 && e.Session != current {
			end(current, true)
		}
		current = e.Session
		if open[current] = append(open[current], e); len(open[current]) == lengths[current] {
			end(current, true)
		}
	}
	for id := range open {
		end(id, false)
	}
	f.running.Wait()
	problems.Broken = problems.Broken || last != nil && !errors.Is(last, event.ErrCutShort)
	f.report.merge(problems)
	f.report.Files, f.report.Incomplete = 1, min(int64(len(f.report.Skipped)), 1)
	return f.report, f.err
}

// start replays a session. With share set, it lets an idle worker do that.
func (f *fileReplay) start(ctx context.Context, events []event.Event, share bool) {
	f.running.Add(1)
	work := func() error {
		defer f.running.Done()
		part, err := f.replaySession(ctx, f.origin, events)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.err = errors.Join(f.err, err); err == nil {
			f.report.merge(part)
		}
		return nil
	}
	if !share || !f.workers.TryGo(work) {
		_ = work() // it keeps its error in f
	}
}
