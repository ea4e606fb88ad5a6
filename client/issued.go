package client

import (
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/text/constants"
)

// issued remembers a context's markers, to guess its orphans when the service cannot name them.
// It keeps nothing until the first call of Holds, since only that has a use for it.
type issued struct {
	mu      sync.Mutex
	wanted  bool
	markers []Orphan
	bytes   int
	// reported has the hash of each text in the last list that got an answer, and orphans that answer.
	reported []uint64
	orphans  []Orphan
}

func (s *issued) add(references []Reference, untrusted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wanted {
		return
	}
	for _, r := range references {
		s.markers = append(s.markers, Orphan{ID: r.ID, Marker: r.Marker, Text: r.Text, Untrusted: untrusted})
		s.bytes += len(r.Text)
	}
	for s.bytes > constants.IssuedChars {
		s.bytes -= len(s.markers[0].Text)
		s.markers = slices.Delete(s.markers, 0, 1)
	}
}

func (s *issued) noteAnswer(items []Item, orphans []Orphan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = true
	s.reported = hashesOf(items)
	s.orphans = slices.Clone(orphans)
}

// guess returns every marker in items that may have lost its source.
func (s *issued) guess(items []Item) []Orphan {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = true
	doubtful := items
	if known := len(s.reported); known <= len(items) && slices.Equal(hashesOf(items[:known]), s.reported) {
		// Nothing was lost, but a marker since then may have had its own result cut by the host.
		doubtful = items[known:]
	}
	orphans := slices.Clone(s.orphans)
	for _, marker := range s.markers {
		holdsMarker := func(item Item) bool { return strings.Contains(item.Text, marker.Marker) }
		if slices.ContainsFunc(doubtful, holdsMarker) && !slices.Contains(orphans, marker) {
			orphans = append(orphans, marker)
		}
	}
	return orphans
}

func hashesOf(items []Item) []uint64 {
	hashes := make([]uint64, len(items))
	for i, item := range items {
		hashes[i] = xxhash.Sum64String(item.Text)
	}
	return hashes
}
