// Package pipeline makes every decision about a tool result: what its context still
// has, what to fold, and what to record. The service and the benchmark both run it,
// through package rpc, which turns the API's messages into this package's types.
//
// # A request
//
// [Pipeline.Transform] takes evidence about one context, and a list of results for it.
// Each result becomes a job, which goes through the list in stages.go. The stages that
// need only the result run first, with no lock held. All the rest is one transaction
// (txn.go):
//
//  1. Take the context's lock, and load the records that were written since the last
//     request. The ledger derives from them what the context holds.
//  2. Apply the evidence (evidence.go).
//  3. Answer each job: with the earlier reply if it is a retry, or else by running the
//     remaining stages and recording the outcome (transform.go, record.go).
//  4. Commit. If another process wrote first, start again from step 1.
//
// A stage makes a changed copy of a draft, so any earlier draft can still be sent if a
// later one is no good. Whatever a stage replaces is a [marker.Span].
//
// # An item's states
//
// An item is one text in a context: a result, a tool's input or a message.
//
//	a reply ──► pending ──confirmed──► held ──cleared by the provider──► pruned
//	               │                    ▲  │                               │
//	               │    a shown text ───┘  └──► lost ◄─────────────────────┘
//	               └──withdrawn, or never confirmed──► lost
//
// A reply is pending until evidence says that it arrived as it was sent. If other text
// arrived in its place, it is withdrawn and that text is held. An item is lost when the
// host compacts, or leaves it out of a live list. Only an item that is held, not pruned
// and within the horizon is a source.
//
// A batch of retired results (retiring.go) puts a standin in the place of a held item: its
// marker, or the item with the text of its orphans.
//
// # Invariants
//
//   - A fold names only a source, or an earlier part of its own result.
//   - A source is indexed as it was delivered, markers and all, so no fold leads to another.
//   - A reply is built from its record, so a retry gets the same bytes.
//   - The store has the truth. Memory holds only what the records give again, and a
//     transaction that fails makes the next one load them afresh.
//   - A saving is credited when its reply is confirmed. Until then the reply counts at
//     its full size.
//   - Damage and doubt cost tokens, never correctness: an unreadable text is no source,
//     and an unreadable log is an empty context.
//
// # The order of writes
//
// A transaction makes one commit, which holds the record, the text's chunks and a
// reference for each new marker. The store applies all of it or none. The reply leaves
// only after that commit is durable, so every marker that a model has seen can be
// expanded. Renewing a marker's last use is a write of its own, which may be lost at no
// greater cost than an earlier expiry.
package pipeline
