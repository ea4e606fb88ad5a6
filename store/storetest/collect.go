package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/ibid/ibid/store"
)

func (f fixture) collect(policy store.Retention) store.Collected {
	f.Helper()
	collected, err := f.store.Collect(f.Context(), tenant, policy)
	f.must(err)
	return collected
}

// wantCollected checks StoredBytes against the tenant's stats.
func (f fixture) wantCollected(policy store.Retention, want store.Collected) {
	f.Helper()
	before := f.stats(tenant)
	got := f.collect(policy)
	after := f.stats(tenant)
	want.StoredBytes = before.StoredBytes - after.StoredBytes
	before.Sessions -= want.Sessions
	before.References -= want.References
	before.Chunks -= want.Chunks
	before.StoredBytes -= want.StoredBytes
	before.CollectedBytes += want.StoredBytes
	if got != want || after != before || (want.Chunks > 0) != (want.StoredBytes > 0) {
		f.Fatalf("collected %+v, leaving %+v; want %+v, leaving %+v", got, after, want, before)
	}
}

func always(v store.Verdict) func(store.Key, store.Log) store.Verdict {
	return func(store.Key, store.Log) store.Verdict { return v }
}

// everything lets go of all that the fixtures write.
func everything() store.Retention {
	dropAll := always(store.Verdict{DropRecords: math.MaxInt})
	return store.Retention{UsedAfter: noon().Add(time.Hour), DaysAfter: "9", Judge: dropAll}
}

func testCollectChunks(f fixture) {
	key := mainKey()
	chunks := chunksOf("referred to", "needed", "spare")
	refs := []store.Reference{
		{ID: "new", Chunks: addressesOf(chunks[:1]), Used: noon()},
		{ID: "old", Chunks: addressesOf(chunks), Used: noon().Add(-time.Second)},
	}
	version := f.commit(store.Commit{Key: key, Record: []byte("one"), Chunks: chunks, References: refs})
	f.wantCollected(store.Retention{Judge: always(store.Verdict{})}, store.Collected{})
	f.wantCollected(store.Retention{UsedAfter: noon().Add(time.Second / 2)}, store.Collected{References: 1})
	f.wantChunks(key.Session, chunks...)
	if got := f.read(key.Session).References; len(got) != 1 {
		f.Fatalf("the references are %v", got)
	}

	needs := always(store.Verdict{Needed: addressesOf(append(chunksOf("never stored"), chunks[1]))})
	f.wantCollected(store.Retention{Judge: needs}, store.Collected{Chunks: 1})
	f.wantChunks(key.Session, chunks[:2]...)
	f.wantMissing(key.Session, chunks[2])
	f.wantReference(key, refs[0])
	f.wantPart(key, version, version)

	f.commit(store.Commit{Key: key, After: version, Chunks: chunks, References: refs[1:]})
	f.wantChunks(key.Session, chunks...)
}

func testCollectRecords(f fixture) {
	key := keyOf(tenant, strings.Repeat("s", 300), "main")
	versions := []store.Version{{}}
	for i := range 5 {
		c := store.Commit{Key: key, After: versions[i], Record: fmt.Append(nil, i), Restart: i == 3, Spent: 1}
		versions = append(versions, f.commit(c))
	}
	for _, step := range []struct {
		drop, dropped int
		left          string
	}{
		{-1, 0, "main 3 [0 1 2 3 4]"},
		{1, 1, "main 2 [1 2 3 4]"},
		{3, 2, "main 0 [3 4]"},
		{1, 0, "main 0 [3 4]"},
	} {
		want := fmt.Sprint(key, f.read(key.Session).Logs[0])
		f.wantCollected(store.Retention{Judge: func(k store.Key, l store.Log) store.Verdict {
			if got := fmt.Sprint(k, l); got != want {
				f.Errorf("judged %s, want %s", got, want)
			}
			return store.Verdict{DropRecords: step.drop}
		}}, store.Collected{Records: int64(step.dropped)})
		f.wantLogs(key.Session, step.left)
		for _, after := range versions[:4] {
			f.wantWhole(key, after, versions[5], "3", "4")
		}
		f.wantPart(key, versions[4], versions[5], "4")
		f.wantSpent(key, versions[5], 5)
	}
	f.wantPart(key, versions[5], f.append(key, versions[5], "5"), "5")
	f.wantLogs(key.Session, "main 0 [3 4 5]")
}

func testCollectSessions(f fixture) {
	var zero store.Version
	key := mainKey()
	c, stranger := fullCommit(key, zero, "one"), fullCommit(keyOf(tenant+"x", "session", "main"), zero, "one")
	old, strangers := f.commit(c), f.commit(stranger)
	f.append(keyOf(tenant, "bare", "main"), zero, "record")

	f.wantCollected(store.Retention{Judge: everything().Judge}, store.Collected{Sessions: 1, Logs: 2, Records: 2})
	f.wantNoSession(store.Session{Tenant: tenant, ID: "bare"})
	f.wantLogs(key.Session)
	f.wantWhole(key, old, zero)
	f.refuse(fullCommit(key, old, "late"), store.ErrStale)
	f.wantSpent(key, zero, c.Spent)
	f.wantChunks(key.Session, c.Chunks...)

	f.wantCollected(everything(), store.Collected{Sessions: 1, References: 1, Chunks: 1, Days: 1})
	f.wantNoSession(key.Session)
	f.wantApplied(stranger, strangers)
	f.wantApplied(c, f.commit(c))
}

func testCollectDays(f fixture) {
	var version store.Version
	for _, day := range []string{"2026-02-27", "2026-03-02", today, "2026-03-02", "2026-02-28"} {
		version = f.commit(store.Commit{Key: mainKey(), After: version, Day: day, Spent: 1})
	}
	f.commit(store.Commit{Key: keyOf("stranger", "session", "main"), Day: "2026-02-28", Spent: 1})
	f.wantCollected(store.Retention{DaysAfter: today}, store.Collected{Days: 2})
	for day, want := range map[string]int64{"2026-02-27": 0, "2026-02-28": 0, today: 1, "2026-03-02": 2} {
		if got := f.spentOn(tenant, day); got != want {
			f.Errorf("spent %d on %s, want %d", got, day, want)
		}
	}
	if f.spentOn("stranger", "2026-02-28") != 1 {
		f.Fatal("another tenant lost a day")
	}
}

// There is more of everything than one step is likely to take.
func testCollectMany(f fixture) {
	const n = 2500
	c := store.Commit{Key: mainKey()}
	for i := range n {
		c.Chunks = append(c.Chunks, chunksOf(fmt.Sprint(i))...)
		ref := store.Reference{ID: fmt.Sprint(i), Chunks: addressesOf(c.Chunks[i:]), Used: noon().AddDate(0, 0, i%2)}
		c.References = append(c.References, ref)
	}
	f.commit(c)
	f.wantCollected(everything(), store.Collected{Logs: 1, Records: 1, References: n / 2, Chunks: n / 2})
	for i := 1; i < n; i += 2 {
		f.wantChunks(c.Key.Session, c.Chunks[i])
	}
	nextYear := store.Retention{UsedAfter: noon().AddDate(1, 0, 0)}
	f.wantCollected(nextYear, store.Collected{Sessions: 1, References: n / 2, Chunks: n / 2})
}

// The log changes each time that it is judged, so no verdict ever applies.
func testCollectChangedLog(f fixture) {
	key := mainKey()
	inherited, old := chunksOf("of a dropped record"), chunksOf("of a kept record")
	version := f.commit(store.Commit{Key: key, Chunks: inherited})
	version = f.commit(store.Commit{Key: key, After: version, Record: []byte("r"), Chunks: old, Restart: true})
	dropFirst := store.Verdict{Needed: addressesOf(append(old, inherited...)), DropRecords: 1}
	f.wantCollected(store.Retention{Judge: always(dropFirst)}, store.Collected{Records: 1})

	policy, records := everything(), []string{"r"}
	policy.Judge = func(_ store.Key, l store.Log) store.Verdict {
		version, records = f.append(key, version, "revives"), append(records, "revives")
		return store.Verdict{DropRecords: len(l.Records)}
	}
	f.collect(policy)
	f.wantWhole(key, store.Version{}, version, records...)
	f.wantChunks(key.Session, append(old, inherited...)...)
}

// Another session commits a doomed chunk and an old reference meanwhile.
func testCollectBesideCommit(f fixture) {
	doomed := fullCommit(mainKey(), store.Version{}, "doomed")
	f.commit(doomed)
	late := fullCommit(keyOf(tenant, "late", "main"), store.Version{}, "late")
	late.Chunks = append(late.Chunks, doomed.Chunks...)
	var version store.Version
	var touched bool
	policy := everything()
	policy.Judge = func(key store.Key, l store.Log) store.Verdict {
		if key != doomed.Key {
			return store.Verdict{}
		}
		if version.Generation == 0 {
			version = f.commit(late)
			f.must(f.store.Touch(f.Context(), tenant, []string{"doomed"}, noon()))
			touched = len(f.references(tenant, "doomed")) == 1
		}
		return store.Verdict{DropRecords: len(l.Records)}
	}
	f.collect(policy)
	f.wantApplied(late, version)
	if touched {
		f.wantReference(doomed.Key, doomed.References[0])
	}
}

// Writers keep reviving a few chunks and references that collections keep removing.
func testCollectUnderLoad(f fixture) {
	ctx, stop := context.WithCancel(f.Context())
	policy := store.Retention{UsedAfter: noon().Add(time.Hour), Judge: func(_ store.Key, l store.Log) store.Verdict {
		latest := store.NewChunk(l.Records[len(l.Records)-1])
		return store.Verdict{Needed: []store.Address{latest.Address}, DropRecords: l.Restart}
	}}
	var collector, writers sync.WaitGroup
	collector.Go(func() {
		for ctx.Err() == nil {
			if _, err := f.store.Collect(ctx, tenant, policy); err != nil && !errors.Is(err, context.Canceled) {
				f.Error(err)
			}
		}
	})
	for i := range racers {
		writers.Go(func() {
			if err := f.revive(keyOf(tenant, fmt.Sprint(i), "main")); err != nil {
				f.Error(err)
			}
		})
	}
	writers.Wait()
	stop()
	collector.Wait()
}

func (f fixture) revive(key store.Key) error {
	ctx := f.Context()
	var version store.Version
	for round := range 60 {
		ids := []string{fmt.Sprint(key.Session.ID, "/", round)}
		chunks := chunksOf(fmt.Sprint("shared ", round%7), "of "+ids[0])
		var err error
		version, err = f.store.Commit(ctx, store.Commit{
			Key: key, After: version, Record: chunks[0].Data, Restart: true, Chunks: chunks,
			References: []store.Reference{{ID: ids[0], Chunks: addressesOf(chunks[1:]), Used: noon()}},
		})
		if err == nil {
			err = f.store.Touch(ctx, tenant, ids, noon().AddDate(0, 0, 1))
		}
		refs, refsErr := f.store.References(ctx, tenant, ids)
		// The reference may have gone before it was touched, but not after.
		_, chunksErr := f.store.Chunks(ctx, key.Session, addressesOf(chunks[:1+len(refs)]))
		if err := errors.Join(err, refsErr, chunksErr); err != nil {
			return fmt.Errorf("round %d: %w", round, err)
		}
	}
	return nil
}
