//go:build fleet

package valkeystore

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

func keyOf(session string) store.Key {
	return store.Key{Session: store.Session{Tenant: "t", ID: session}, Context: "main"}
}

// commitOf writes one of everything, each derived from label.
func commitOf(key store.Key, after store.Version, label string) store.Commit {
	chunk := store.NewChunk([]byte(strings.Repeat("text of "+label, 20)))
	return store.Commit{
		Key: key, After: after, Record: []byte(label), Chunks: []store.Chunk{chunk}, Spent: 1,
		References: []store.Reference{{ID: label, Chunks: []store.Address{chunk.Address}, Used: time.Now()}},
	}
}

func commit(t *testing.T, s *Store, c store.Commit) store.Version {
	t.Helper()
	version, err := s.Commit(t.Context(), c)
	must(t, err)
	return version
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestNothingThatAFailoverWillDropIsActedOn(t *testing.T) {
	t.Parallel()
	ctx, key := t.Context(), keyOf("s")
	primary, replica := fleettest.StartPair(t)
	s := open(t, primary.URL()+"?"+patient)
	first := commitOf(key, store.Version{}, "first")
	acknowledged := commit(t, s, first)

	// The old primary does not know that it has been deposed.
	must(t, replica.Admin.Do(ctx, "REPLICAOF", "NO", "ONE").Err())
	s.wait = 20 * time.Millisecond
	_, err := s.Load(ctx, key, acknowledged)
	wantError(t, err, errUnacknowledged)
	_, err = s.Commit(ctx, commitOf(key, acknowledged, s.NewID(key.Session)))
	wantError(t, err, errUnacknowledged)
	wantError(t, s.Touch(ctx, "t", []string{"first"}, time.Now().Add(time.Hour)), errUnacknowledged)
	// It has the write, which a retry must not be answered from.
	unsafe, err := open(t, primary.URL()+"?replicas=0").Load(ctx, key, acknowledged)
	if err != nil || len(unsafe.Records) != 1 {
		t.Fatalf("got %+v: %v", unsafe, err)
	}
	_, err = s.Load(ctx, key, store.Version{})
	wantError(t, err, errUnacknowledged)
	// Markers still expand.
	if references, err := s.References(ctx, "t", []string{"first"}); err != nil || len(references) != 1 {
		t.Fatalf("got %v: %v", references, err)
	}
	wantError(t, s.Forget(ctx, key.Session), errUnacknowledged)

	// A cache that had seen the dropped write is void, though the log is as long again.
	heir := open(t, replica.URL())
	commit(t, heir, commitOf(key, acknowledged, "other"))
	if tail, err := heir.Load(ctx, key, unsafe.Version); err != nil || !tail.Whole || len(tail.Records) != 2 {
		t.Fatalf("got %+v: %v", tail, err)
	}
	_, err = heir.Chunks(ctx, key.Session, first.References[0].Chunks)
	must(t, err)
}

func TestACommitThatIsSentAgainCountsOnce(t *testing.T) {
	t.Parallel()
	s, key := open(t, fleettest.StartNode(t).URL()), keyOf("s")
	p, err := s.prepare(commitOf(key, store.Version{}, "first"), stampText(7))
	must(t, err)
	must(t, s.attempt(t.Context(), p))
	commit(t, s, commitOf(key, store.Version{Generation: 1, Stamp: 7}, "second"))
	must(t, s.attempt(t.Context(), p))
	archive, err := s.Read(t.Context(), key.Session)
	if references, _ := s.References(t.Context(), "t", []string{"first"}); err != nil || archive.Spent != 2 || len(archive.Logs[0].Records) != 2 || len(references) != 1 {
		t.Fatalf("got %+v and %v: %v", archive, references, err)
	}
}

func TestAnIDThatADeadProcessClaimedComesFree(t *testing.T) {
	t.Parallel()
	s := open(t, fleettest.StartNode(t).URL())
	commit(t, s, commitOf(keyOf("live"), store.Version{}, "in use"))
	c := commitOf(keyOf("s"), store.Version{}, "claimed")
	p, err := s.prepare(c, stampText(7))
	must(t, errors.Join(err, s.claim(t.Context(), p)))
	_, err = s.Commit(t.Context(), c)
	wantError(t, err, store.ErrIDTaken)
	s.now = func() time.Time { return time.Now().Add(2 * claimTime) }
	_, err = s.Commit(t.Context(), commitOf(c.Key, store.Version{}, "in use"))
	wantError(t, err, store.ErrIDTaken)
	commit(t, s, c)
}

func TestARestartOfTheServerLosesNothing(t *testing.T) {
	t.Parallel()
	node, key := fleettest.StartNode(t), keyOf("s")
	s := open(t, node.URL())
	version := commit(t, s, commitOf(key, store.Version{}, "first"))
	node.Kill()
	if s.Ping(t.Context()) == nil {
		t.Fatal("a dead server answered")
	}
	node.Restart(t)
	fleettest.Eventually(t, func() error { return s.Ping(t.Context()) })
	commit(t, s, commitOf(key, version, "second"))
}
