package config

import (
	"log/slog"
	"os"
	"sync"
	"time"
)

// Watcher follows a config file, so that a saved change acts on the next call.
type Watcher struct {
	path string

	mu      sync.Mutex
	stamp   stamp
	current *Config
}

type stamp struct {
	modified time.Time
	size     int64
}

// Watch follows the file at path, which may be empty or absent.
func Watch(path string) *Watcher { return &Watcher{path: path} }

// Current costs one stat of the file.
func (w *Watcher) Current() *Config {
	var now stamp
	if w.path != "" {
		if info, err := os.Stat(w.path); err == nil {
			now = stamp{info.ModTime(), info.Size()}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil || now != w.stamp {
		w.current, w.stamp = Load(w.path), now
		for _, problem := range w.current.Problems {
			slog.Warn("part of the config is ignored", "problem", problem)
		}
	}
	return w.current
}
