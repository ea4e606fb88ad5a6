// Package sent is a client's journal of how it sent each message of a whole request. With
// it, a request that the service does not answer still extends the one before.
//
// The folder has a file for each conversation and its forks. A file has a line of JSON for
// each request that sent something new, and a later line outranks an earlier one. Several
// processes may append to it.
package sent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ibid/ibid/internal/llm"
)

const (
	extension = ".jsonl"
	// maxOpen bounds the conversations that are kept in memory.
	maxOpen = 64
	// maxUnfiled bounds them where memory is all that there is.
	maxUnfiled = 1024
)

// Entry says how the message at one place went.
type Entry struct {
	Place []byte `json:"place"`
	// Blocks is empty if it went as it was.
	Blocks [][]byte `json:"blocks,omitempty"`
	// Withdrawn voids an earlier entry, for a text that must not be kept.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Batch is one that went with the request that ended at a place.
type Batch struct {
	Place []byte `json:"place"`
	// Message is an ibid.v1.Batch.
	Message []byte `json:"message"`
}

type line struct {
	Session string  `json:"session"`
	Entries []Entry `json:"entries"`
	Batch   *Batch  `json:"batch,omitempty"`
}

// Journal is safe for concurrent use.
type Journal struct {
	folder string

	mu   sync.Mutex
	open *lru.Cache[string, *conversation]
	sweeper
}

// conversation is what has been read of one file.
type conversation struct {
	file     fs.FileInfo
	offset   int64
	blocks   map[llm.Hash][]string
	batches  map[llm.Hash][]byte
	sessions map[string]bool
}

func newConversation() *conversation {
	return &conversation{blocks: map[llm.Hash][]string{}, batches: map[llm.Hash][]byte{}, sessions: map[string]bool{}}
}

// New returns a journal in this folder, or only in memory if folder is empty.
func New(folder string) *Journal {
	size := maxOpen
	if folder == "" {
		size = maxUnfiled
	}
	open, _ := lru.New[string, *conversation](size) // fails only for a size below 1
	return &Journal{folder: folder, open: open}
}

// Recall fills in Sent for each of the named conversation's messages that went before. It returns
// the message of the latest batch that went with some of them, or nil.
func (j *Journal) Recall(name string, messages []llm.Message, identities []llm.Identity) (batch []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	known := j.load(name)
	for i := range messages {
		m := &messages[i]
		if m.MayChange() {
			m.Sent, m.HasSent = known.blocks[identities[i].Place]
		}
		if later := known.batches[identities[i].Place]; later != nil {
			batch = later
		}
	}
	return batch
}

// Record adds entries, and a batch unless that is nil. durable waits for the disk, which matters if
// the service has no record of them. After an error this process still knows them.
func (j *Journal) Record(name, session string, entries []Entry, batch *Batch, durable bool) error {
	if len(entries) == 0 && batch == nil {
		return nil
	}
	added := line{Session: session, Entries: entries, Batch: batch}
	j.mu.Lock()
	j.load(name).apply(added)
	j.mu.Unlock()
	if j.folder == "" {
		return nil
	}
	data, err := json.Marshal(added)
	if err != nil {
		return err
	}
	j.sweepIfDue(j.folder)
	return j.append(name, data, durable)
}

func (j *Journal) path(name string) string { return filepath.Join(j.folder, name+extension) }

func (j *Journal) append(name string, data []byte, durable bool) error {
	if err := os.MkdirAll(j.folder, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The first newline ends a line that a crash has left unfinished.
	_, err = file.Write(append(append([]byte("\n"), data...), '\n'))
	if err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// load returns a conversation with all that its file now has. A file that cannot be read
// adds nothing, and the service's own record then decides.
func (j *Journal) load(name string) *conversation {
	known, isOpen := j.open.Get(name)
	var now fs.FileInfo
	if j.folder != "" {
		now, _ = os.Stat(j.path(name))
	}
	wasRemoved := isOpen && known.file != nil && (now == nil || !os.SameFile(known.file, now) || now.Size() < known.offset)
	if !isOpen || wasRemoved {
		known = newConversation()
		j.open.Add(name, known)
	}
	known.file = now
	if now != nil && now.Size() > known.offset {
		known.readOn(j.path(name))
	}
	return known
}

func (c *conversation) readOn(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, c.offset, c.file.Size()-c.offset))
	// Another process may be in the middle of a line.
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	c.offset += int64(len(data))
	for text := range bytes.Lines(data) {
		var read line
		if json.Unmarshal(text, &read) == nil {
			c.apply(read)
		}
	}
}

func (c *conversation) apply(l line) {
	c.sessions[l.Session] = true
	if l.Batch != nil && len(l.Batch.Place) == len(llm.Hash{}) {
		c.batches[llm.Hash(l.Batch.Place)] = l.Batch.Message
	}
	for _, entry := range l.Entries {
		if len(entry.Place) != len(llm.Hash{}) {
			continue
		}
		place := llm.Hash(entry.Place)
		if entry.Withdrawn {
			delete(c.blocks, place)
			continue
		}
		var blocks []string
		for _, block := range entry.Blocks {
			blocks = append(blocks, string(block))
		}
		c.blocks[place] = blocks
	}
}
