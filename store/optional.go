package store

import "context"

// The service looks for these interfaces on the Store that it is given, so a
// wrapper must forward those that the store inside it has.

// IDMaker is a store that chooses its references' ids, as one does whose ids lead
// to their session's shard.
type IDMaker interface {
	// NewID returns 12 or more decimal digits that cannot be guessed, the first not
	// zero. The id may be taken: Commit then refuses it.
	NewID(Session) string
}

// Compactor is a store whose file holds removed text until it is rewritten.
type Compactor interface {
	// Compact rewrites the file without that text.
	Compact(context.Context) error
	// Wasteful reports whether a rewrite is due for the sake of space alone.
	Wasteful() bool
}

// Pinger is a store that can become unreachable. The service is not ready while
// Ping fails.
type Pinger interface {
	Ping(context.Context) error
}
