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

// Totaler is a store that applies Commit.Totals with the rest of a commit.
//
// Such totals lie among those of the days: SpentOn reads one, Commit.Day adds to one,
// Forget leaves them, and Retention.DaysAfter removes those whose names sort before it.
// So a name begins with a day, as "2026-03-01/cost" does.
type Totaler interface {
	// Totals returns a tenant's totals of these names, in order. An unknown one is zero.
	// It sees every commit that has returned, in any process.
	Totals(ctx context.Context, tenant string, names []string) ([]int64, error)
	// AllTotals returns all that a tenant has, those of days included.
	AllTotals(ctx context.Context, tenant string) (map[string]int64, error)
}
