package claudecode

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/ibid/ibid/internal/local/home"
)

const (
	stateFolder = "claude-code"
	// stateLife is as long as the host keeps a session by default.
	stateLife = 30 * 24 * time.Hour
	// keptBatches is the most that the host keeps through a compaction.
	keptBatches = 2
	// lockGrace lets a hook that is out of time still take its turn.
	lockGrace = 200 * time.Millisecond
)

// session is what one hook's process leaves for the next. It holds ids, never text.
type session struct {
	// Threads are by agent id. The main one has none.
	Threads map[string]*thread
	// Contested holds the tools for which a reply of ours did not reach the model.
	Contested map[string]bool
	// Since is when these hooks began to report usage, and Billed has the latest answers that they reported.
	Since  time.Time
	Billed []string
}

type thread struct {
	// InStep means that the model had all that the service knows of, as of Prompt.
	InStep bool
	Prompt string
	// Offered has a marker's id for each folded reply in the current batch, by call id.
	Offered map[string]string
	// Recent holds the last batches, oldest first.
	Recent []batch
	// KeepsTail means that the compaction under way may keep those.
	KeepsTail bool
	Reads     []foldedRead
	// UsageFrom is the offset in the thread's transcript up to which usage has been reported.
	UsageFrom int64
}

type batch struct{ Calls, Markers []string }

func (s *session) thread(agent string) *thread {
	if s.Threads[agent] == nil {
		s.Threads[agent] = &thread{}
	}
	if s.Threads[agent].Offered == nil {
		s.Threads[agent].Offered = map[string]string{}
	}
	return s.Threads[agent]
}

func (t *thread) add(delivered batch) {
	t.Recent = append(t.Recent[max(len(t.Recent)-keptBatches+1, 0):], delivered)
	t.Offered = nil
}

func statePath(dir home.Dir, session string) string {
	return dir.Path(stateFolder, digestOf(session)+".json")
}

// remember runs change on the session's state while no other hook can. A state
// that cannot be read or kept is an empty one, in which no thread is in step.
func (h *hook) remember(ctx context.Context, change func(*session)) {
	path := statePath(h.home, h.Session)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // if this fails, so does the lock
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), lockGrace))
	defer cancel()
	lock := flock.New(path + ".lock")
	defer lock.Close()
	locked, _ := lock.TryLockContext(ctx, 2*time.Millisecond)

	s := emptySession()
	if locked {
		s = readSession(path)
	}
	change(&s)
	if data, err := json.Marshal(s); !locked || err != nil || os.WriteFile(path, data, 0o600) != nil {
		forget(h.home, h.Session)
	}
}

func emptySession() session {
	return session{Threads: map[string]*thread{}, Contested: map[string]bool{}}
}

func readSession(path string) session {
	var s session
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &s) != nil || s.Threads == nil || s.Contested == nil {
		return emptySession()
	}
	return s
}

func forget(dir home.Dir, session string) { os.Remove(statePath(dir, session)) }

// sweep removes the state of sessions that are long over.
func sweep(dir home.Dir) {
	entries, _ := os.ReadDir(dir.Path(stateFolder)) // no folder, no state
	for _, entry := range entries {
		path := dir.Path(stateFolder, entry.Name())
		// A lock file is never written, so its state says whether it is in use.
		info, err := os.Stat(path[:len(path)-len(filepath.Ext(path))])
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil && time.Since(info.ModTime()) > stateLife {
			os.Remove(path)
		}
	}
}
