// Package simulation holds only tests. They drive the pipeline and a bbolt store
// through random sessions, and check each reply against a plain model of what
// every reader has, under each profile that changes text, with notes, collections
// and snapshots.
//
// The seed is fixed. To search further:
//
//	go test ./internal/pipeline/simulation -rapid.seed=0 -rapid.checks=2000
package simulation
