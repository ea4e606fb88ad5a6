package storetest

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/ibid/ibid/store"
)

const (
	tenant = store.DefaultTenant
	today  = "2026-03-01"
)

// A fixture calls a store and fails the test on any error that it did not expect.
type fixture struct {
	*testing.T
	store store.Store
}

func keyOf(tenant, session, context string) store.Key {
	return store.Key{Session: store.Session{Tenant: tenant, ID: session}, Context: context}
}

func mainKey() store.Key { return keyOf(tenant, "session", "main") }

func noon() time.Time { return time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC) }

func chunksOf(texts ...string) []store.Chunk {
	var chunks []store.Chunk
	for _, text := range texts {
		chunks = append(chunks, store.NewChunk([]byte(text)))
	}
	return chunks
}

func addressesOf(chunks []store.Chunk) []store.Address {
	var addresses []store.Address
	for _, chunk := range chunks {
		addresses = append(addresses, chunk.Address)
	}
	return addresses
}

// fullCommit writes one of everything, each derived from label.
func fullCommit(key store.Key, after store.Version, label string) store.Commit {
	chunks := chunksOf("chunk " + label)
	return store.Commit{
		Key: key, After: after, Record: []byte(label), Chunks: chunks, Spent: 7, Day: today,
		References: []store.Reference{{ID: label, Chunks: addressesOf(chunks), Data: []byte("data " + label), Used: noon()}},
	}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) commit(c store.Commit) store.Version {
	f.Helper()
	version, err := f.store.Commit(f.Context(), c)
	f.must(err)
	if version.Generation != c.After.Generation+1 {
		f.Fatalf("generation %d follows %d", version.Generation, c.After.Generation)
	}
	return version
}

func (f fixture) append(key store.Key, after store.Version, record string) store.Version {
	f.Helper()
	return f.commit(store.Commit{Key: key, After: after, Record: []byte(record)})
}

func (f fixture) load(key store.Key, after store.Version) store.Tail {
	f.Helper()
	tail, err := f.store.Load(f.Context(), key, after)
	f.must(err)
	return tail
}

func (f fixture) references(tenant string, ids ...string) map[string]store.Reference {
	f.Helper()
	refs, err := f.store.References(f.Context(), tenant, ids)
	f.must(err)
	return refs
}

func (f fixture) stats(tenant string) store.Stats {
	f.Helper()
	stats, err := f.store.Stats(f.Context(), tenant)
	f.must(err)
	return stats
}

func (f fixture) wantWhole(key store.Key, after, version store.Version, records ...string) {
	f.Helper()
	f.wantTail(f.load(key, after), store.Tail{Whole: true, Version: version}, records)
}

func (f fixture) wantPart(key store.Key, after, version store.Version, records ...string) {
	f.Helper()
	f.wantTail(f.load(key, after), store.Tail{Version: version}, records)
}

func (f fixture) wantTail(got, want store.Tail, records []string) {
	f.Helper()
	same := slices.EqualFunc(got.Records, records, func(a []byte, b string) bool { return string(a) == b })
	if !same || got.Whole != want.Whole || got.Version != want.Version {
		f.Fatalf("tail is %.40q, whole %t, at %v; want %.40q, whole %t, at %v",
			got.Records, got.Whole, got.Version, records, want.Whole, want.Version)
	}
}

func (f fixture) wantSpent(key store.Key, after store.Version, want int64) {
	f.Helper()
	if got := f.load(key, after).Spent; got != want {
		f.Fatalf("%.40q has spent %d, want %d", key, got, want)
	}
}

func (f fixture) wantChunks(session store.Session, want ...store.Chunk) {
	f.Helper()
	got, err := f.store.Chunks(f.Context(), session, addressesOf(want))
	f.must(err)
	if !slices.EqualFunc(got, want, func(a []byte, b store.Chunk) bool { return bytes.Equal(a, b.Data) }) {
		f.Fatalf("chunks are %.40q, not the %d committed", got, len(want))
	}
}

func (f fixture) wantMissing(session store.Session, chunks ...store.Chunk) {
	f.Helper()
	if _, err := f.store.Chunks(f.Context(), session, addressesOf(chunks)); !errors.Is(err, store.ErrMissing) {
		f.Fatalf("Chunks: got %v, want ErrMissing", err)
	}
}

// wantReference expects want as it would be after a commit to key.
func (f fixture) wantReference(key store.Key, want store.Reference) {
	f.Helper()
	got, ok := f.references(key.Session.Tenant, want.ID)[want.ID]
	if !ok || got.ID != want.ID || got.Key != key || !slices.Equal(got.Chunks, want.Chunks) ||
		!bytes.Equal(got.Data, want.Data) || !got.Used.Equal(want.Used) {
		want.Key = key
		f.Fatalf("reference (found: %t) is %.60v, want %.60v", ok, got, want)
	}
}

// wantApplied expects c to be the only commit to its log.
func (f fixture) wantApplied(c store.Commit, version store.Version) {
	f.Helper()
	f.wantWhole(c.Key, store.Version{}, version, string(c.Record))
	f.wantChunks(c.Key.Session, c.Chunks...)
	for _, ref := range c.References {
		f.wantReference(c.Key, ref)
	}
}
