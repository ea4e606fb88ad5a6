package storetest

import (
	"fmt"
	"math"

	"github.com/ibid/ibid/store"
)

func testEmptyLog(f fixture) {
	var zero store.Version
	f.wantWhole(mainKey(), zero, zero)
	f.wantWhole(mainKey(), store.Version{Generation: 3, Stamp: 9}, zero)
	f.wantSpent(mainKey(), zero, 0)
	if stats := f.stats(tenant); stats != (store.Stats{}) {
		f.Fatalf("reading created %+v", stats)
	}
}

func testTails(f fixture) {
	var zero store.Version
	key := mainKey()
	v1 := f.append(key, zero, "one")
	v2 := f.append(key, v1, "two")
	v3 := f.append(key, v2, "three")
	f.wantWhole(key, zero, v3, "one", "two", "three")
	f.wantPart(key, v1, v3, "two", "three")
	f.wantPart(key, v2, v3, "three")
	f.wantPart(key, v3, v3)
	f.wantWhole(keyOf(tenant, "session", "other"), zero, zero)
	f.wantWhole(keyOf(tenant, "other", "main"), zero, zero)
}

func testUnknownVersions(f fixture) {
	key := mainKey()
	v1 := f.append(key, store.Version{}, "one")
	v2 := f.append(key, v1, "two")
	twin := f.append(keyOf(tenant, "session", "twin"), store.Version{}, "one")
	if twin.Stamp == v1.Stamp {
		f.Fatal("two logs with the same records have the same stamp")
	}
	for _, after := range []store.Version{
		twin,
		{Generation: 0, Stamp: v1.Stamp},
		{Generation: 1, Stamp: v2.Stamp},
		{Generation: 2, Stamp: v2.Stamp + 1},
		{Generation: 3, Stamp: v2.Stamp},
		{Generation: math.MaxUint64, Stamp: v2.Stamp},
	} {
		f.wantWhole(key, after, v2, "one", "two")
	}
}

func testRestarts(f fixture) {
	var zero store.Version
	key, other := mainKey(), keyOf(tenant, "session", "other")
	untouched := f.append(other, zero, "other")
	first := fullCommit(key, zero, "one")
	first.Restart = true
	v1 := f.commit(first)
	v2 := f.append(key, v1, "two")
	f.wantPart(key, v1, v2, "two")

	v3 := f.commit(store.Commit{Key: key, After: v2, Record: []byte("three"), Restart: true})
	f.wantWhole(key, v2, v3, "three")
	f.wantPart(key, v3, v3)
	v4 := f.append(key, v3, "four")
	for _, after := range []store.Version{zero, v1, v2, {Generation: 3, Stamp: v3.Stamp + 1}} {
		f.wantWhole(key, after, v4, "three", "four")
	}
	f.wantPart(key, v3, v4, "four")

	v5 := f.commit(store.Commit{Key: key, After: v4, Record: []byte("five"), Restart: true})
	f.wantWhole(key, v3, v5, "five")

	// A restart concerns one log's records and nothing else.
	f.wantWhole(other, zero, untouched, "other")
	f.wantChunks(key.Session, first.Chunks...)
	f.wantReference(key, first.References[0])
	f.wantSpent(key, v5, first.Spent)
}

// The log is long enough for a generation to need a second byte.
func testLongLog(f fixture) {
	versions := []store.Version{{}}
	var records []string
	for i := range 260 {
		records = append(records, fmt.Sprintf("%-100d", i))
		versions = append(versions, f.append(mainKey(), versions[i], records[i]))
	}
	last := versions[len(records)]
	f.wantWhole(mainKey(), versions[0], last, records...)
	for i := 1; i < len(versions); i += 17 {
		f.wantPart(mainKey(), versions[i], last, records[i:]...)
	}
}

func testSpent(f fixture) {
	var zero store.Version
	key, agent, other := mainKey(), keyOf(tenant, "session", "agent"), keyOf(tenant, "other", "main")
	v1 := f.commit(store.Commit{Key: key, Spent: 1 << 40})
	f.commit(store.Commit{Key: agent, Spent: 5})
	f.commit(store.Commit{Key: other, Spent: -3})
	f.wantSpent(key, v1, 1<<40+5)
	v2 := f.commit(store.Commit{Key: key, After: v1, Spent: -(1 << 40)})
	for _, after := range []store.Version{zero, v1, v2} {
		f.wantSpent(key, after, 5)
	}
	f.wantSpent(agent, zero, 5)
	f.wantSpent(keyOf(tenant, "session", "never written"), zero, 5)
	f.wantSpent(other, zero, -3)
}
