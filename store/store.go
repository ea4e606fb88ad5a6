// Package store defines where ibid keeps text and what each context has seen.
//
// A store holds three things: chunks of text under their hash, one append-only
// log of records for each context, and references under their id. It does not
// interpret records or references. Handling one tool result takes one Load and
// one Commit, plus one Chunks call when the caller's cache is cold.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"
)

// DefaultTenant owns everything in a store that serves one user.
const DefaultTenant = "default"

// Errors that callers act on. Test for them with errors.Is.
var (
	// ErrStale means that the log has changed since the caller last loaded it.
	ErrStale = errors.New("the context has changed")
	// ErrIDTaken means that a new reference's id is already in use.
	ErrIDTaken = errors.New("the reference id is taken")
	// ErrCollision means that other bytes already hold a chunk's address.
	ErrCollision = errors.New("another chunk has the same hash")
	// ErrMissing means that a chunk or a session is not in the store.
	ErrMissing = errors.New("not in the store")
	// ErrCorrupt means that stored bytes failed their check.
	ErrCorrupt = errors.New("the store is damaged")
	// ErrFull means that the store has reached its cap, or its medium has no room.
	// At the cap, a commit that adds no chunk still succeeds.
	ErrFull = errors.New("the store is full")
)

// Store is safe for concurrent use. It keeps no slice that it is given, and the
// caller owns every slice that it returns. No call sees another tenant's data.
type Store interface {
	// Load returns what follows after in a context's log. If after is zero, is
	// not a version of this log, or precedes its latest restart, the tail is
	// Whole. A context that was never written has an empty, Whole tail. A
	// damaged log fails with ErrCorrupt until it is Reset.
	Load(ctx context.Context, key Key, after Version) (Tail, error)

	// Commit applies all of c or none of it, and is durable when it returns.
	// It fails with ErrStale, ErrIDTaken, ErrCollision or ErrFull.
	Commit(ctx context.Context, c Commit) (Version, error)

	// Chunks returns the verified bytes at each address, in order, or fails with
	// ErrMissing or ErrCorrupt. The session must have committed those chunks: a
	// store may or may not share them between a tenant's sessions.
	Chunks(ctx context.Context, session Session, addresses []Address) ([][]byte, error)

	// References returns the references with these ids, leaving out unknown ones.
	References(ctx context.Context, tenant string, ids []string) (map[string]Reference, error)

	// Touch moves the Used time of these references forward to at. It ignores
	// unknown ids.
	Touch(ctx context.Context, tenant string, ids []string, at time.Time) error

	// Stats describes what a tenant has stored.
	Stats(ctx context.Context, tenant string) (Stats, error)

	// SpentOn returns the sum of Commit.Spent over a tenant's commits with this Day.
	SpentOn(ctx context.Context, tenant, day string) (int64, error)

	// Sessions returns the ids of a tenant's sessions, sorted.
	Sessions(ctx context.Context, tenant string) ([]string, error)

	// Read returns all that is kept of a session except its chunks, or fails with
	// ErrMissing.
	Read(ctx context.Context, session Session) (Archive, error)

	// Tenants returns the tenants that have anything stored, sorted. It may also
	// list some that once had.
	Tenants(ctx context.Context) ([]string, error)

	// Reset empties a log, even a damaged one, so that its version is zero. The
	// session keeps its references, and its total if that can be read.
	Reset(ctx context.Context, key Key) error

	// Forget removes a session's logs and references at once, and leaves its
	// chunks to the next Collect. Day totals stay. An unknown session is no error.
	Forget(ctx context.Context, session Session) error

	// Collect removes the references, day totals and records that policy lets go,
	// sessions with no log or reference left, and every chunk that no remaining
	// reference and no verdict names. It removes what it cannot read, and goes on.
	// After an error it has done a part, which it counts.
	//
	// Other calls proceed meanwhile. What they commit or touch survives. A log
	// that changes after it was judged keeps its records, and from then on its
	// session loses no chunk to this collection.
	Collect(ctx context.Context, tenant string, policy Retention) (Collected, error)

	// Close releases the store. Later calls fail.
	Close() error
}

// Session names one conversation. Its parts may hold any bytes.
type Session struct {
	Tenant string
	ID     string
}

// Key names one context: what one agent of a session has been shown.
type Key struct {
	Session Session
	Context string
}

// Version identifies one state of a log. The zero Version is the empty log.
type Version struct {
	// Generation counts the records ever appended.
	Generation uint64
	// Stamp is random. It tells apart two logs of equal length, as after a store
	// has lost its last writes and taken others.
	Stamp uint64
}

// Tail is the part of a log that a caller has not seen.
type Tail struct {
	// Whole means that Records begins at the log's latest restart, so whatever
	// the caller derived from earlier loads is void.
	Whole   bool
	Records [][]byte
	Version Version
	// Spent is the sum of Commit.Spent over all of the session's contexts.
	Spent int64
}

// Commit appends one record to a log, with the chunks and references it needs.
type Commit struct {
	Key Key
	// After must be the log's current version.
	After  Version
	Record []byte
	// Restart means that no earlier record is needed to rebuild the context.
	Restart bool
	// Chunks may repeat, and may already be stored.
	Chunks     []Chunk
	References []Reference
	// Spent is added to the session's total. It may be negative.
	Spent int64
	// Day, unless empty, adds Spent to the tenant's total for that day too. Days
	// must sort by time, as 2026-03-01 does.
	Day string
	// Totals are added to the tenant's totals of these names. Only a [Totaler] is given any.
	Totals map[string]int64
}

// Archive is one session as it is kept.
type Archive struct {
	// Logs are sorted by context, and References by id.
	Logs       []Log
	References []Reference
	Spent      int64
}

// Log is every record that is kept of one context.
type Log struct {
	Context string
	Records [][]byte
	// Restart is the index of the latest restart, where a Whole tail begins.
	Restart int
}

// Address is the xxhash of a chunk's bytes.
type Address uint64

// Chunk is a piece of text and its address.
type Chunk struct {
	Address Address
	Data    []byte
}

// NewChunk addresses data.
func NewChunk(data []byte) Chunk {
	return Chunk{Address: Address(xxhash.Sum64(data)), Data: data}
}

// Reference is what a marker's id leads to. Ids are unique within a tenant.
type Reference struct {
	ID string
	// Key is the context that the marker was written for. Commit sets it.
	Key Key
	// Chunks hold the text that the marker stands for.
	Chunks []Address
	Data   []byte
	// Used is when it was last written, reported present or expanded, to the second.
	Used time.Time
}

// Stats sizes a tenant's data.
type Stats struct {
	Sessions   int64
	References int64
	// Chunks counts distinct chunks.
	Chunks int64
	// LogicalBytes is the size of every chunk ever committed, repeats included.
	LogicalBytes int64
	// StoredBytes is the size of the distinct chunks as they are kept.
	StoredBytes int64
	// CollectedBytes is what collections have taken off StoredBytes. Add it back
	// before comparing with LogicalBytes.
	CollectedBytes int64
}
