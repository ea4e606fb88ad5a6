package storetest

import (
	"errors"
	"fmt"
	"sync"

	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/store"
)

const racers = 8

// race makes the commits at once. Exactly one must win, the others must fail
// with lost, and the tenant must hold only what the winner wrote.
func (f fixture) race(commits []store.Commit, lost error) {
	f.Helper()
	versions, errs := make([]store.Version, len(commits)), make([]error, len(commits))
	start := make(chan struct{})
	var group sync.WaitGroup
	for i, c := range commits {
		group.Go(func() {
			<-start
			versions[i], errs[i] = f.store.Commit(f.Context(), c)
		})
	}
	close(start)
	group.Wait()

	winners := 0
	for i, c := range commits {
		if errors.Is(errs[i], lost) {
			continue
		}
		f.must(errs[i])
		winners++
		f.wantApplied(c, versions[i])
		f.wantSpent(c.Key, versions[i], c.Spent)
		got := f.stats(c.Key.Session.Tenant)
		if got.Sessions != 1 || got.References != 1 || got.Chunks != int64(len(c.Chunks)) {
			f.Fatalf("a race left %+v", got)
		}
	}
	if winners != 1 {
		f.Fatalf("%d commits won", winners)
	}
}

func testRaceForVersion(f fixture) {
	var commits []store.Commit
	for i := range racers {
		commits = append(commits, fullCommit(mainKey(), store.Version{}, fmt.Sprint(i)))
	}
	f.race(commits, store.ErrStale)
}

func testRaceForID(f fixture) {
	var commits []store.Commit
	for i := range racers {
		c := fullCommit(keyOf(tenant, fmt.Sprint(i), "main"), store.Version{}, fmt.Sprint(i))
		c.References[0].ID = "contested"
		commits = append(commits, c)
	}
	f.race(commits, store.ErrIDTaken)
}

// Only two chunks collide, so it takes several rounds to make them overlap.
func testRaceForAddress(f fixture) {
	a, b := collision.Chunks()
	for round := range racers {
		var commits []store.Commit
		for i, chunk := range []store.Chunk{a, b} {
			c := fullCommit(keyOf(fmt.Sprint(round), "session", fmt.Sprint(i)), store.Version{}, fmt.Sprint(i))
			c.Chunks = append(c.Chunks, chunk)
			commits = append(commits, c)
		}
		f.race(commits, store.ErrCollision)
	}
}

// Contexts of one session use every call at once, and all write the same chunks.
func testConcurrentUse(f fixture) {
	const rounds = 5
	work := func(key store.Key) error {
		ctx := f.Context()
		for round := range rounds {
			tail, err := f.store.Load(ctx, key, store.Version{})
			if err != nil || len(tail.Records) != round {
				return errors.Join(err, fmt.Errorf("loaded %d of %d records", len(tail.Records), round))
			}
			ids := []string{fmt.Sprint(key.Context, "/", round)}
			c := fullCommit(key, tail.Version, ids[0])
			c.Chunks = append(c.Chunks, chunksOf(fmt.Sprintf("%500d", round))...)
			_, commitErr := f.store.Commit(ctx, c)
			_, chunksErr := f.store.Chunks(ctx, key.Session, addressesOf(c.Chunks))
			_, referencesErr := f.store.References(ctx, tenant, ids)
			_, statsErr := f.store.Stats(ctx, tenant)
			touchErr := f.store.Touch(ctx, tenant, ids, noon().AddDate(0, 0, 1))
			if err := errors.Join(commitErr, chunksErr, referencesErr, statsErr, touchErr); err != nil {
				return err
			}
		}
		return nil
	}
	errs := make([]error, racers)
	var group sync.WaitGroup
	for i := range racers {
		group.Go(func() { errs[i] = work(keyOf(tenant, "session", fmt.Sprint(i))) })
	}
	group.Wait()
	f.must(errors.Join(errs...))

	const commits = racers * rounds
	f.wantSpent(mainKey(), store.Version{}, commits*fullCommit(mainKey(), store.Version{}, "").Spent)
	if got := f.stats(tenant); got.Sessions != 1 || got.References != commits || got.Chunks != commits+rounds {
		f.Fatalf("%d commits left %+v", commits, got)
	}
}
