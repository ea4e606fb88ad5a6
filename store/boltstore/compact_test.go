package boltstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"
	"testing"

	"github.com/ibid/ibid/store"
)

func TestCompactRemovesTextAndShrinks(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path := tempPath(t)
	s, _ := sample(t, path)
	secret := store.Commit{Key: keyOf("a secret name"), Record: []byte("a secret record")}
	secret.References = []store.Reference{{ID: "a secret id", Data: []byte("secret data")}}
	for range 600 {
		secret.Chunks = append(secret.Chunks, noise(4000))
	}
	secret.Chunks = append(secret.Chunks, store.NewChunk([]byte("a secret chunk")))
	commit(t, s, secret)
	if s.Wasteful() {
		t.Fatal("a full file is wasteful")
	}
	must(t, s.Forget(t.Context(), secret.Key.Session))
	collect(t, s, store.Retention{})
	want, before := readSample(t, s), readFile(t, path)
	if !s.Wasteful() || !bytes.Contains(before, []byte("secret")) {
		t.Fatal("there is nothing to compact")
	}

	must(t, s.Compact(t.Context()))
	after := readFile(t, path)
	if s.Wasteful() || bytes.Contains(after, []byte("secret")) || len(after) > len(before)/10 {
		t.Fatalf("%d bytes became %d, or a secret is left", len(before), len(after))
	}
	if got := readSample(t, s); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %v: %v", info, err)
	}
	wantAlone(t, path)
	_, err := Open(path)
	wantError(t, err, ErrLocked)
	wantWritable(t, s, mainKey)
	must(t, s.Close())
	must(t, Check(path))
}

func TestCompactBesideOtherCalls(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path := tempPath(t)
	s := mustOpen(t, path)
	ctx, stop := context.WithCancel(t.Context())
	filler := store.Commit{Key: mainKey}
	for range 3 * copyStep {
		filler.Chunks = append(filler.Chunks, noise(50))
	}
	commit(t, s, filler)

	commits, chunks := make([]store.Commit, 4), make([][]store.Chunk, 4)
	var group sync.WaitGroup
	for i := range commits {
		group.Go(func() {
			c := &commits[i]
			for round := 0; ctx.Err() == nil; round++ {
				c.Key, c.Chunks = keyOf(fmt.Sprint(i)), []store.Chunk{noise(300)}
				passing := store.Commit{Key: keyOf(fmt.Sprint("passing", i))}
				var errs [5]error
				c.After, errs[0] = s.Commit(t.Context(), *c)
				_, errs[1] = s.Commit(t.Context(), passing)
				_, errs[2] = s.Chunks(t.Context(), c.Key.Session, []store.Address{c.Chunks[0].Address})
				errs[3] = s.Forget(t.Context(), passing.Key.Session)
				if err := errors.Join(errs[:]...); err != nil {
					t.Errorf("round %d: %v", round, err)
					return
				}
				chunks[i] = append(chunks[i], c.Chunks...)
			}
		})
	}
	for range 8 {
		if err := s.Compact(ctx); err != nil {
			t.Error(err)
		}
	}
	stop()
	group.Wait()
	must(t, s.Close())
	must(t, Check(path))

	s = mustOpen(t, path)
	for i, c := range commits {
		commit(t, s, c)
		wantChunks(t, s, chunks[i]...)
	}
	if ids, err := s.Sessions(t.Context(), tenant); err != nil || len(ids) != len(commits)+1 {
		t.Fatalf("the sessions are %q: %v", ids, err)
	}
}

func TestCompactReplacesOnlyItsOwnFile(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path, link := tempPath(t), tempPath(t)
	s, _ := sample(t, path)
	must(t, s.Close())
	if s.Compact(t.Context()) == nil {
		t.Fatal("a closed store was compacted")
	}

	must(t, os.Symlink(path, link))
	s = mustOpen(t, link)
	must(t, s.Compact(t.Context()))
	if _, err := os.Readlink(link); err != nil {
		t.Fatalf("the link was replaced: %v", err)
	}

	must(t, os.Rename(path, tempPath(t)))
	must(t, os.WriteFile(path, []byte("a successor"), 0o600))
	if s.Compact(t.Context()) == nil || string(readFile(t, path)) != "a successor" {
		t.Fatal("another file was replaced")
	}
	wantAlone(t, path)
}

// The old file's lock is free once it has been replaced.
func TestRivalDoesNotOpenTheReplacedFile(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path := tempPath(t)
	s, _ := sample(t, path)
	opened := make(chan error)
	go func() { _, err := openFile(path, write); opened <- err }()
	for {
		select {
		case err := <-opened:
			wantError(t, err, ErrLocked)
			return
		default:
			must(t, s.Compact(t.Context()))
		}
	}
}
