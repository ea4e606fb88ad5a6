package config

import (
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/home"
)

// Watcher follows a config file, so that a saved change acts on the next call.
type Watcher struct {
	path  string
	state home.Dir

	mu      sync.Mutex
	stamp   stamp
	current *Config
}

type stamp struct {
	modified time.Time
	size     int64
	paused   bool
}

// Watch follows the file at path, which may be empty or absent. Unless state is
// empty it also follows the pause there, and notes there whether redaction is on.
func Watch(path string, state home.Dir) *Watcher { return &Watcher{path: path, state: state} }

// Current costs one stat of each file.
func (w *Watcher) Current() *Config {
	var now stamp
	if info, err := os.Stat(w.path); err == nil {
		now.modified, now.size = info.ModTime(), info.Size()
	}
	if w.state != "" {
		_, err := os.Stat(w.state.Paused())
		now.paused = err == nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil || now != w.stamp {
		next := Load(w.path)
		if next.unread {
			w.keepRedaction(next)
		}
		next.Paused = now.paused
		w.current, w.stamp = next, now
		w.noteRedaction()
		for _, problem := range w.current.Problems {
			slog.Warn("part of the config is ignored", "problem", problem)
		}
	}
	return w.current
}

// keepRedaction keeps a file that cannot be read from switching redaction off.
func (w *Watcher) keepRedaction(next *Config) {
	if w.current != nil && w.current.Redact.Enabled {
		next.Redact = w.current.Redact
	} else if _, err := os.Stat(w.state.FailClosed()); w.state != "" && err == nil {
		next.Redact.Enabled = true
	}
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
