package storetest

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ibid/ibid/store"
)

func testChunks(f fixture) {
	key := mainKey()
	noise := make([]byte, 200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	lines := strings.Repeat("a line of text\n", 300)
	chunks := chunksOf("x", "\xff\x00\xfe", lines, strings.Repeat("a", 1<<20), string(noise))
	f.wantMissing(key.Session, chunks[0])
	v1 := f.commit(store.Commit{Key: key, Chunks: chunks})
	f.wantChunks(key.Session, chunks...)
	f.wantChunks(key.Session, chunks[2], chunks[0], chunks[2], chunks[1])
	f.wantMissing(key.Session, chunks[0], chunksOf("absent")[0], chunks[1])

	f.commit(store.Commit{Key: key, After: v1, Chunks: append(chunksOf("y", "y"), chunks...)})
	f.wantChunks(key.Session, append(chunksOf("y"), chunks...)...)
	other := keyOf(tenant, "other", "main")
	f.commit(store.Commit{Key: other, Chunks: chunks})
	f.wantChunks(other.Session, chunks...)
}

func testStats(f fixture) {
	a, b := strings.Repeat("a", 1000), "bbb"
	refs := []store.Reference{{ID: "1"}, {ID: "2"}}
	v1 := f.commit(store.Commit{Key: mainKey(), Chunks: chunksOf(a, b, a), References: refs})
	got := f.stats(tenant)
	want := store.Stats{Sessions: 1, References: 2, Chunks: 2, LogicalBytes: 2003, StoredBytes: got.StoredBytes}
	if got != want || got.StoredBytes <= 0 || got.StoredBytes >= got.LogicalBytes {
		f.Fatalf("got %+v, want %+v with the repeat not stored", got, want)
	}

	f.commit(store.Commit{Key: mainKey(), After: v1, Chunks: chunksOf(b), Restart: true})
	f.commit(store.Commit{Key: keyOf(tenant, "session", "agent"), Chunks: chunksOf(a)})
	f.commit(store.Commit{Key: keyOf(tenant, "other", "main"), References: []store.Reference{{ID: "3"}}})
	f.must(f.store.Touch(f.Context(), tenant, []string{"1", "unknown"}, noon()))
	want.Sessions, want.References, want.LogicalBytes = 2, 3, 3006
	if got := f.stats(tenant); got != want {
		f.Fatalf("got %+v, want %+v", got, want)
	}
}

func testReferences(f fixture) {
	key := mainKey()
	chunks := chunksOf("b", "a", "b")
	first := store.Reference{
		ID: "1", Key: keyOf("not", "this", "one"), Chunks: addressesOf(chunks), Data: []byte("\x00data\xff"),
		Used: noon().Add(999 * time.Millisecond).In(time.FixedZone("east", 3600)),
	}
	second := store.Reference{ID: "12", Data: []byte(strings.Repeat("long ", 5000)), Used: noon()}
	f.commit(store.Commit{Key: key, Chunks: chunks, References: []store.Reference{first, second}})
	first.Used = noon()
	f.wantReference(key, first)
	f.wantReference(key, second)
	if got := f.references(tenant, "0", "1", "11", "12", "1", "2"); len(got) != 2 {
		f.Fatalf("got %d references, want 2", len(got))
	}
}

func testTouch(f fixture) {
	key := mainKey()
	c := fullCommit(key, store.Version{}, "touched")
	touched, bystander := c.References[0], store.Reference{ID: "bystander", Used: noon()}
	ahead := store.Reference{ID: "ahead", Used: noon().Add(48 * time.Hour)}
	c.References = append(c.References, bystander, ahead)
	version := f.commit(c)
	for _, step := range []struct{ at, want time.Duration }{
		{-time.Hour, 0},
		{900 * time.Millisecond, 0},
		{time.Hour + 900*time.Millisecond, time.Hour},
		{time.Minute, time.Hour},
	} {
		f.must(f.store.Touch(f.Context(), tenant, []string{"unknown", "touched", "touched", "ahead"}, noon().Add(step.at)))
		touched.Used = noon().Add(step.want)
		f.wantReference(key, touched)
	}
	f.wantReference(key, bystander)
	f.wantReference(key, ahead)
	f.wantPart(key, version, version)
	if len(f.references(tenant, "unknown")) != 0 {
		f.Fatal("Touch created a reference")
	}
}

func testEmptyValues(f fixture) {
	var key store.Key
	v1 := f.commit(store.Commit{})
	empty := store.NewChunk(nil)
	f.wantMissing(key.Session, empty)
	v2 := f.commit(store.Commit{
		After: v1, Record: []byte{}, Chunks: []store.Chunk{empty, store.NewChunk([]byte{})},
		References: []store.Reference{{}},
	})
	f.refuse(store.Commit{After: v2, References: []store.Reference{{}}}, store.ErrIDTaken)
	v3 := f.commit(store.Commit{After: v2, Chunks: []store.Chunk{empty}})
	f.wantWhole(key, store.Version{}, v3, "", "", "")
	f.wantChunks(key.Session, empty)
	f.wantChunks(key.Session)
	f.must(f.store.Touch(f.Context(), "", nil, noon()))
	f.wantReference(key, store.Reference{})
	if refs, stats := f.references(""), f.stats(""); len(refs) != 0 || stats.Chunks != 1 {
		f.Fatalf("got references %v and %+v, want none and one chunk", refs, stats)
	}
}
