package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/local/home"
)

// An editor or a shell that saves a file leaves it absent, empty or cut short for a
// moment, and each of those is a valid config. So a file is believed to lack
// something only once it has been left alone for this long.
const (
	settleTime = 5 * time.Second
	// A file stays empty for as long as "program > file" takes to print.
	emptySettleTime = time.Minute
)

// Watcher follows a config file, so that a saved change acts on the next call.
type Watcher struct {
	path  string
	state home.Dir
	now   func() time.Time

	mu      sync.Mutex
	stamp   stamp
	current *Config
	// settles, unless zero, is when to read again a file that may have been half saved.
	settles time.Time
}

type stamp struct {
	// modified is the folder's time if the file is absent.
	modified time.Time
	size     int64
	exists   bool
	paused   bool
}

// Watch follows the file at path, which may be empty or absent. Unless state is
// empty it also follows the pause there, and notes there whether redaction is on.
func Watch(path string, state home.Dir) *Watcher {
	return &Watcher{path: path, state: state, now: time.Now}
}

// Current costs a stat of each file.
func (w *Watcher) Current() *Config {
	seen := w.look()
	w.mu.Lock()
	defer w.mu.Unlock()
	settled := !w.settles.IsZero() && w.now().After(w.settles)
	if w.current == nil || seen != w.stamp || settled {
		w.reload()
	}
	return w.current
}

func (w *Watcher) look() (s stamp) {
	if info, err := os.Stat(w.path); err == nil {
		s = stamp{modified: info.ModTime(), size: info.Size(), exists: true}
	} else if folder, err := os.Stat(filepath.Dir(w.path)); err == nil && w.path != "" {
		s.modified = folder.ModTime()
	}
	if w.state != "" {
		_, err := os.Stat(w.state.Paused())
		s.paused = err == nil
	}
	return s
}

func (w *Watcher) reload() {
	before := w.look()
	next := Load(w.path)
	w.settles = w.whenSettled(before, w.look())
	if !w.settles.IsZero() || next.unread || next.redactionInDoubt {
		w.keepProtection(next)
	}
	if w.current == nil || !slices.Equal(next.Problems, w.current.Problems) {
		for _, problem := range next.Problems {
			slog.Warn("part of the config is ignored", "problem", problem)
		}
	}
	next.Paused = before.paused
	w.current, w.stamp = next, before
	w.noteRedaction()
}

// whenSettled takes the stamps from before and after a read. It returns zero if the
// file was at rest.
func (w *Watcher) whenSettled(before, after stamp) time.Time {
	wait := settleTime
	if after.exists && after.size == 0 {
		wait = emptySettleTime
	}
	// A file that is being cut has its new size before it has its new time.
	beingCut := after.size != w.stamp.size && after.modified.Equal(w.stamp.modified)
	switch now := w.now(); {
	case before != after || beingCut:
		return now.Add(wait)
	case now.Sub(after.modified).Abs() < wait:
		return after.modified.Add(wait)
	default:
		return time.Time{}
	}
}

// keepProtection carries over what next may lack only because its file is not whole.
// Tenants are not kept: to refuse a token for a moment is safe, and to revoke one late is not.
func (w *Watcher) keepProtection(next *Config) {
	if next.origins["redact.enabled"] == "" {
		next.Redact.Enabled = w.wasRedacting()
	}
	if w.current == nil {
		return
	}
	if next.origins["redact.patterns"] == "" {
		next.Redact.Patterns = w.current.Redact.Patterns
	}
	if next.blank {
		next.Profile = w.current.Profile
		next.profileInDoubt = w.current.profileInDoubt
		next.Rules = w.current.Rules
	}
	// The user's command may be a guard.
	if next.unread {
		next.Command = w.current.Command
	}
}

func (w *Watcher) wasRedacting() bool {
	if w.current != nil {
		return w.current.Redact.Enabled
	}
	_, err := os.Stat(w.state.FailClosed())
	return w.state != "" && err == nil
}

// noteRedaction tells plugins, which do not read the config, to fail closed.
func (w *Watcher) noteRedaction() {
	if w.state == "" {
		return
	}
	if !w.current.Redact.Enabled {
		_ = os.Remove(w.state.FailClosed()) // it is seldom there
	} else if err := os.WriteFile(w.state.FailClosed(), nil, 0o600); err != nil {
		slog.Error("plugins cannot be told that redaction is on", "error", err)
	}
}
