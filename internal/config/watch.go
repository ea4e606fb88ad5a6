package config

import (
	"log/slog"
	"os"
	"sync"
	"time"
)

// Watcher follows a config file, so that a saved change acts on the next call.
type Watcher struct {
	path, pauseFile string

	mu      sync.Mutex
	stamp   stamp
	current *Config
}

type stamp struct {
	modified time.Time
	size     int64
	paused   bool
}

// Watch follows the file at path, which may be empty or absent, and whether
// pauseFile exists.
func Watch(path, pauseFile string) *Watcher { return &Watcher{path: path, pauseFile: pauseFile} }

// Current costs one stat of each file.
func (w *Watcher) Current() *Config {
	var now stamp
	if info, err := os.Stat(w.path); err == nil {
		now.modified, now.size = info.ModTime(), info.Size()
	}
	_, err := os.Stat(w.pauseFile)
	now.paused = err == nil
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil || now != w.stamp {
		w.current, w.stamp = Load(w.path), now
		w.current.Paused = now.paused
		for _, problem := range w.current.Problems {
			slog.Warn("part of the config is ignored", "problem", problem)
		}
	}
	return w.current
}
