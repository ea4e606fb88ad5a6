package storetest

import (
	"errors"
	"reflect"

	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/store"
)

// A snapshot is everything visible that a commit could change.
type snapshot struct {
	Tail       store.Tail
	Stats      store.Stats
	Day        int64
	Chunks     map[store.Address]string
	References map[string]store.Reference
}

func (f fixture) snapshot(c store.Commit) snapshot {
	f.Helper()
	session := c.Key.Session
	s := snapshot{Tail: f.load(c.Key, store.Version{}), Stats: f.stats(session.Tenant), Chunks: map[store.Address]string{}}
	s.Day = f.spentOn(session.Tenant, c.Day)
	for _, chunk := range c.Chunks {
		data, err := f.store.Chunks(f.Context(), session, []store.Address{chunk.Address})
		if !errors.Is(err, store.ErrMissing) {
			f.must(err)
			s.Chunks[chunk.Address] = string(data[0])
		}
	}
	var ids []string
	for _, ref := range c.References {
		ids = append(ids, ref.ID)
	}
	s.References = f.references(session.Tenant, ids...)
	return s
}

// refuse expects c, made a restart, to fail and leave no trace. A nil want
// accepts any error.
func (f fixture) refuse(c store.Commit, want error) {
	f.Helper()
	c.Restart = true
	before := f.snapshot(c)
	if _, err := f.store.Commit(f.Context(), c); err == nil || want != nil && !errors.Is(err, want) {
		f.Fatalf("Commit: got %v, want a refusal (%v)", err, want)
	}
	if after := f.snapshot(c); !reflect.DeepEqual(before, after) {
		f.Fatalf("a refused commit changed\n%+v to\n%+v", before, after)
	}
}

func testStale(f fixture) {
	key := mainKey()
	f.refuse(fullCommit(key, store.Version{Generation: 1, Stamp: 1}, "late"), store.ErrStale)
	f.refuse(fullCommit(key, store.Version{Stamp: 1}, "late"), store.ErrStale)
	v1 := f.append(key, store.Version{}, "one")
	v2 := f.append(key, v1, "two")
	for _, after := range []store.Version{
		{}, v1,
		{Generation: 2, Stamp: v2.Stamp + 1},
		{Generation: 1, Stamp: v2.Stamp},
		{Generation: 3, Stamp: v2.Stamp},
	} {
		f.refuse(fullCommit(key, after, "late"), store.ErrStale)
		f.refuse(store.Commit{Key: key, After: after}, store.ErrStale)
	}
	f.commit(fullCommit(key, v2, "late"))
}

func testIDTaken(f fixture) {
	key := mainKey()
	v1 := f.commit(fullCommit(key, store.Version{}, "taken"))
	for _, c := range []store.Commit{
		fullCommit(key, v1, "new"),
		fullCommit(keyOf(tenant, "other", "main"), store.Version{}, "new"),
	} {
		// The second case clashes with the commit's own first reference.
		for _, id := range []string{"taken", "new"} {
			c.References = append(c.References[:1], store.Reference{ID: id, Data: []byte("usurper")})
			f.refuse(c, store.ErrIDTaken)
		}
	}
	f.commit(fullCommit(key, v1, "new"))
}

func testCollision(f fixture) {
	key := mainKey()
	a, b := collision.Chunks()
	if a.Address != b.Address || string(a.Data) == string(b.Data) {
		f.Fatal("the crafted chunks do not collide")
	}
	both := fullCommit(key, store.Version{}, "new")
	both.Chunks = append(both.Chunks, a, b)
	f.refuse(both, store.ErrCollision)

	v1 := f.commit(store.Commit{Key: key, Chunks: []store.Chunk{a}})
	for _, c := range []store.Commit{
		fullCommit(key, v1, "new"),
		fullCommit(keyOf(tenant, "session", "other"), store.Version{}, "new"),
	} {
		c.Chunks = append(c.Chunks, b)
		f.refuse(c, store.ErrCollision)
	}

	// Another session may be refused, but must never be given the wrong bytes.
	other := keyOf(tenant, "other", "main")
	colliding := store.Commit{Key: other, Chunks: []store.Chunk{b}}
	if _, err := f.store.Commit(f.Context(), colliding); !errors.Is(err, store.ErrCollision) {
		f.must(err)
		f.wantChunks(other.Session, b)
	}
	stranger := keyOf("stranger", "session", "main")
	f.commit(store.Commit{Key: stranger, Chunks: []store.Chunk{b}})
	f.wantChunks(stranger.Session, b)
	f.wantChunks(key.Session, a)
}

func testWrongAddress(f fixture) {
	c := fullCommit(mainKey(), store.Version{}, "new")
	c.Chunks[0].Address++
	f.refuse(c, nil)
}
