package storetest

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/store"
)

func testListTenants(f fixture) {
	want := []string{"", "a", "ab", "b", strings.Repeat("n", 300)}
	if got, err := f.store.Tenants(f.Context()); err != nil || len(got) != 0 {
		f.Fatalf("a new store has tenants %q: %v", got, err)
	}
	for _, name := range slices.Backward(want) {
		f.append(keyOf(name, "session", "main"), store.Version{}, "record")
	}
	// None of these makes a tenant.
	f.collect(store.Retention{})
	f.must(f.store.Reset(f.Context(), mainKey()))
	f.must(f.store.Forget(f.Context(), mainKey().Session))
	if got, err := f.store.Tenants(f.Context()); err != nil || !slices.Equal(got, want) {
		f.Fatalf("the tenants are %.9q: %v", got, err)
	}
}

func testReset(f fixture) {
	var zero store.Version
	key, agent := mainKey(), keyOf(tenant, "session", "main2")
	f.must(f.store.Reset(f.Context(), key))
	f.wantNoSession(key.Session)

	c := fullCommit(key, zero, "one")
	old := f.commit(c)
	other := f.append(agent, zero, "agent")
	f.must(f.store.Reset(f.Context(), key))
	f.wantWhole(key, old, zero)
	f.wantLogs(key.Session, "main2 0 [agent]")
	f.wantPart(agent, other, other)
	f.wantSpent(key, zero, c.Spent)
	f.wantReference(key, c.References[0])
	f.refuse(fullCommit(key, old, "late"), store.ErrStale)
	f.wantWhole(key, old, f.append(key, zero, "again"), "again")
}

func testForget(f fixture) {
	var zero store.Version
	key, agent := mainKey(), keyOf(tenant, "session", "agent")
	mine := fullCommit(key, zero, "mine")
	neighbour := fullCommit(keyOf(tenant, "session2", "main"), zero, "neighbour")
	stranger := fullCommit(keyOf("stranger", "session", "main"), zero, "mine")
	mine.Chunks = append(mine.Chunks, neighbour.Chunks...)
	old, neighbours, strangers := f.commit(mine), f.commit(neighbour), f.commit(stranger)
	f.commit(fullCommit(agent, zero, "agent"))

	for range 2 {
		f.must(f.store.Forget(f.Context(), key.Session))
	}
	f.wantNoSession(key.Session)
	f.wantWhole(key, old, zero)
	f.wantWhole(agent, zero, zero)
	f.wantSpent(key, zero, 0)
	f.refuse(fullCommit(key, old, "late"), store.ErrStale)
	refs := f.references(tenant, "mine", "agent")
	if got := f.stats(tenant); len(refs) != 0 || got.Sessions != 1 || got.References != 1 {
		f.Fatalf("forgetting left %v and %+v", refs, got)
	}
	if got := f.spentOn(tenant, today); got != 3*mine.Spent {
		f.Fatalf("the day's total became %d", got)
	}

	f.collect(store.Retention{})
	f.wantMissing(key.Session, mine.Chunks[0])
	if got := f.stats(tenant); got.Chunks != 1 {
		f.Fatalf("collecting left %+v", got)
	}
	f.wantApplied(neighbour, neighbours)
	f.wantApplied(stranger, strangers)

	// The same names can be used again, and the old version is none of theirs.
	version := f.commit(mine)
	f.wantApplied(mine, version)
	f.wantWhole(key, old, version, "mine")
}
