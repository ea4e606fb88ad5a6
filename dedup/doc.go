// Package dedup finds the parts of a tool result that a reader already has, and
// words the markers that stand for them. It also cuts text into chunks for
// storage. It does no I/O.
//
// Add what the reader was delivered to an [Index], then ask it to [Index.Fold] a
// new result. A repeat may be whole lines, JSON values, or any part of a long line from
// one word's edge to another's. Hashes only propose candidates: every match is confirmed by its
// bytes. Deciding what the reader still has is the caller's job, and so is saying
// which [Prefixes] a tool puts before its lines.
//
// A stage that runs before it can read text as it does, through [Guarded], [Lines],
// [LongStrings] and [ReportsFailure].
package dedup
