package storetest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/store"
)

func testTenants(f fixture) {
	var zero store.Version
	mine, theirs := keyOf("a", "session", "main"), keyOf("ab", "session", "main")
	c := fullCommit(mine, zero, "id")
	version := f.commit(c)
	stats := f.stats("a")

	f.wantWhole(theirs, version, zero)
	f.wantSpent(theirs, zero, 0)
	f.wantMissing(theirs.Session, c.Chunks...)
	if refs, stats := f.references("ab", "id"), f.stats("ab"); len(refs) != 0 || stats != (store.Stats{}) {
		f.Fatalf("another tenant sees %v and %+v", refs, stats)
	}
	f.must(f.store.Touch(f.Context(), "ab", []string{"id"}, noon().Add(time.Hour)))

	same := fullCommit(theirs, zero, "id")
	same.References[0].Data = []byte("theirs")
	f.wantApplied(same, f.commit(same))
	f.wantApplied(c, version)
	f.wantSpent(mine, zero, c.Spent)
	for _, tenant := range []string{"a", "ab"} {
		if got := f.stats(tenant); got != stats {
			f.Fatalf("tenant %s has %+v, want %+v", tenant, got, stats)
		}
	}
}

// The keys would run together under a separator, a short length or a cut.
func testAwkwardNames(f fixture) {
	long := strings.Repeat("n", 40_000)
	names := []string{"\xff", "\xfe", "é", "*", "{a}", "A", long[:254], long[:255], long[:256], long, long + "x"}
	var keys []store.Key
	for _, name := range names {
		keys = append(keys, keyOf(name, "s", "c"), keyOf("t", name, "c"), keyOf("t", "s", name))
	}
	for _, glue := range []string{"", "\x00", "\x01", "/", ":", "\r\n"} {
		keys = append(keys, keyOf("a"+glue+"b", "c", "d"), keyOf("a", "b"+glue+"c", "d"), keyOf("a", "b", "c"+glue+"d"))
	}
	keys = append(keys, keyOf("x", "", ""), keyOf("", "x", ""), keyOf("", "", "x"))

	var commits []store.Commit
	var versions []store.Version
	spent := map[store.Session]int64{}
	for i, key := range keys {
		c := fullCommit(key, store.Version{}, fmt.Sprint(i))
		if i == 0 {
			for _, name := range names {
				c.References = append(c.References, store.Reference{ID: name, Data: []byte(name)})
			}
		}
		commits, versions = append(commits, c), append(versions, f.commit(c))
		spent[key.Session] += c.Spent
	}
	for i, c := range commits {
		f.wantApplied(c, versions[i])
		f.wantSpent(c.Key, versions[i], spent[c.Key.Session])
		archive := f.read(c.Key.Session)
		if !slices.Contains(f.sessions(c.Key.Session.Tenant), c.Key.Session.ID) ||
			!slices.ContainsFunc(archive.Logs, func(l store.Log) bool { return l.Context == c.Key.Context }) {
			f.Fatalf("%.40q is not listed", c.Key)
		}
		for _, want := range c.References {
			if !slices.ContainsFunc(archive.References, func(r store.Reference) bool { return r.ID == want.ID }) {
				f.Fatalf("reference %.40q is not listed", want.ID)
			}
		}
	}
}

func testSliceOwnership(f fixture) {
	build := func() store.Commit {
		c := fullCommit(mainKey(), store.Version{}, "mine")
		c.Chunks = append(c.Chunks, chunksOf(strings.Repeat("compressible ", 100))...)
		return c
	}
	given, want := build(), build()
	version := f.commit(given)
	if !reflect.DeepEqual(given, want) {
		f.Fatal("Commit changed its argument")
	}
	clear(given.Record)
	clear(given.Chunks[0].Data)
	clear(given.Chunks[1].Data)
	clear(given.Chunks)
	clear(given.References[0].Chunks)
	clear(given.References[0].Data)
	clear(given.References)
	f.wantApplied(want, version)

	tail := f.load(want.Key, store.Version{})
	clear(tail.Records[0])
	clear(tail.Records)
	ref := f.references(tenant, "mine")["mine"]
	clear(ref.Chunks)
	clear(ref.Data)
	chunks, err := f.store.Chunks(f.Context(), want.Key.Session, append(addressesOf(want.Chunks), want.Chunks[0].Address))
	f.must(err)
	clear(chunks[0])
	clear(chunks[1])
	f.wantApplied(want, version)

	// What was returned shares nothing with its twin, and outlives the store.
	tail = f.load(want.Key, store.Version{})
	f.must(f.store.Close())
	if string(chunks[2]) != "chunk mine" || string(tail.Records[0]) != "mine" {
		f.Fatalf("returned slices became %q and %q", chunks[2], tail.Records[0])
	}
}
