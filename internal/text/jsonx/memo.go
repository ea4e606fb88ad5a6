package jsonx

import (
	"hash/maphash"
	"sync"
)

const (
	maxMemoBytes = 4 << 20
	// These are what a node and an entry of the map take on a 64-bit machine.
	nodeBytes, entryBytes = 48, 128
)

// recent lets every stage, and then the index, ask for a result's tree while the text
// is parsed only once. The tree cannot be passed along instead, since dedup's public
// API takes strings.
var recent memo

// memoKey stands for a text, so that the memo keeps no secret or forgotten text alive.
// It has 128 bits under seeds that are random in each process.
type memoKey struct {
	size          int
	first, second uint64
}

var firstSeed, secondSeed = maphash.MakeSeed(), maphash.MakeSeed()

func keyOf(text string) memoKey {
	return memoKey{len(text), maphash.String(firstSeed, text), maphash.String(secondSeed, text)}
}

// memo is safe for concurrent use. A tree is wanted only during one call, so a full
// memo simply starts again.
type memo struct {
	mu      sync.Mutex
	results map[memoKey]parsed
	bytes   int
}

func (m *memo) get(key memoKey) (parsed, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	result, found := m.results[key]
	return result, found
}

func (m *memo) put(key memoKey, result parsed) {
	size := entryBytes + result.nodes*nodeBytes
	if size > maxMemoBytes {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.results == nil || m.bytes+size > maxMemoBytes {
		m.results = map[memoKey]parsed{}
		m.bytes = 0
	}
	m.results[key] = result
	m.bytes += size
}
