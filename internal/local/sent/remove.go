package sent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ibid/ibid/internal/text/constants"
)

const (
	// keepFor is as long as the service keeps a context's records.
	keepFor = constants.JournalDays * 24 * time.Hour
	// maxBytes bounds the folder. The files that were written longest ago go first.
	maxBytes   = constants.JournalBytes
	sweepEvery = time.Hour
)

// sweeper removes old files now and then.
type sweeper struct {
	// last is in Unix seconds.
	last atomic.Int64
}

func (s *sweeper) sweepIfDue(folder string) {
	now, last := time.Now(), s.last.Load()
	if now.Sub(time.Unix(last, 0)) >= sweepEvery && s.last.CompareAndSwap(last, now.Unix()) {
		Sweep(folder, now)
	}
}

// Sweep removes the files that have expired, or that the folder has no room for. It does its
// best, since what it misses goes the next time.
func Sweep(folder string, now time.Time) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += file.Size()
		if total > maxBytes || now.Sub(file.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}

// ForgetAll removes every conversation.
func (j *Journal) ForgetAll() error {
	j.open.Purge()
	if j.folder == "" {
		return nil
	}
	return os.RemoveAll(j.folder)
}

// Forget removes each conversation that has a line of one of these sessions.
func (j *Journal) Forget(sessions []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, name := range j.open.Keys() {
		known, _ := j.open.Peek(name)
		if known != nil && slices.ContainsFunc(sessions, func(session string) bool { return known.sessions[session] }) {
			j.open.Remove(name)
		}
	}
	if j.folder == "" {
		return nil
	}
	entries, err := os.ReadDir(j.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, removeIfOf(filepath.Join(j.folder, entry.Name()), sessions))
	}
	return err
}

func removeIfOf(path string, sessions []string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for text := range bytes.Lines(data) {
		// The plugins' lines have entries of their own form.
		var read struct {
			Session string `json:"session"`
		}
		if json.Unmarshal(text, &read) == nil && slices.Contains(sessions, read.Session) {
			return os.Remove(path)
		}
	}
	return nil
}
