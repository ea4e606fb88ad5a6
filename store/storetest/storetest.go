// Package storetest checks an implementation of store.Store against the contract.
//
// Durability, ErrCorrupt and ErrFull need access to the medium, so each store tests those
// itself. Nothing here assumes that sessions share chunks, or that they do not.
package storetest

import (
	"testing"

	"github.com/ibid/ibid/store"
)

// Run runs the suite. It calls open for a new, empty store, and closes that
// store when the test ends, even if the test has closed it already.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, test := range []struct {
		name string
		run  func(fixture)
	}{
		{"EmptyLog", testEmptyLog},
		{"Tails", testTails},
		{"UnknownVersions", testUnknownVersions},
		{"Restarts", testRestarts},
		{"LongLog", testLongLog},
		{"Spent", testSpent},
		{"Days", testDays},
		{"Totals", testTotals},
		{"Sessions", testSessions},
		{"Read", testRead},
		{"Stale", testStale},
		{"IDTaken", testIDTaken},
		{"Collision", testCollision},
		{"WrongAddress", testWrongAddress},
		{"Chunks", testChunks},
		{"Stats", testStats},
		{"References", testReferences},
		{"Touch", testTouch},
		{"Tenants", testTenants},
		{"AwkwardNames", testAwkwardNames},
		{"EmptyValues", testEmptyValues},
		{"SliceOwnership", testSliceOwnership},
		{"RaceForVersion", testRaceForVersion},
		{"RaceForID", testRaceForID},
		{"RaceForAddress", testRaceForAddress},
		{"ConcurrentUse", testConcurrentUse},
		{"ListTenants", testListTenants},
		{"Reset", testReset},
		{"Forget", testForget},
		{"CollectChunks", testCollectChunks},
		{"CollectRecords", testCollectRecords},
		{"CollectSessions", testCollectSessions},
		{"CollectDays", testCollectDays},
		{"CollectMany", testCollectMany},
		{"CollectChangedLog", testCollectChangedLog},
		{"CollectBesideCommit", testCollectBesideCommit},
		{"CollectUnderLoad", testCollectUnderLoad},
		{"Cancelled", testCancelled},
		{"Closed", testClosed},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := open(t)
			t.Cleanup(func() { _ = s.Close() })
			test.run(fixture{t, s})
		})
	}
}
