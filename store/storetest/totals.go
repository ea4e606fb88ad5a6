package storetest

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/store"
)

func testTotals(f fixture) {
	totaler, ok := f.store.(store.Totaler)
	if !ok {
		f.Skip("the store is no Totaler")
	}
	const cost, later, beyondAFloat = today + "/cost", "2026-04-01/cost", 1<<53 + 1
	long := today + "/" + strings.Repeat("\xff long ", 100)
	want := func(totals map[string]int64) {
		f.Helper()
		names := append(slices.Sorted(maps.Keys(totals)), "unknown")
		got, err := totaler.Totals(f.Context(), tenant, names)
		f.must(err)
		for i, name := range names {
			if got[i] != totals[name] {
				f.Fatalf("%.30q is %d, want %d", name, got[i], totals[name])
			}
		}
		all, err := totaler.AllTotals(f.Context(), tenant)
		f.must(err)
		if !maps.Equal(all, totals) {
			f.Fatalf("all totals are %v, want %v", all, totals)
		}
	}
	want(nil)

	first := map[string]int64{cost: 7, later: beyondAFloat, long: 1}
	f.commit(store.Commit{Key: mainKey(), Spent: 5, Day: today, Totals: first, Chunks: chunksOf("text")})
	f.commit(store.Commit{Key: keyOf(tenant, "imported", "main"), Spent: 100, Day: cost})
	f.commit(store.Commit{Key: keyOf(tenant, "other", "main"), Totals: map[string]int64{cost: -2}})
	f.commit(store.Commit{Key: keyOf("stranger", "session", "main"), Totals: first})
	_, err := f.store.Commit(f.Context(), store.Commit{Key: mainKey(), Totals: first})
	if !errors.Is(err, store.ErrStale) {
		f.Fatalf("got %v, want ErrStale", err)
	}
	f.must(f.store.Forget(f.Context(), mainKey().Session))
	want(map[string]int64{today: 5, cost: 105, later: beyondAFloat, long: 1})
	if spent := f.spentOn(tenant, cost); spent != 105 {
		f.Fatalf("SpentOn gives %d of a total of 105", spent)
	}

	_, err = f.store.Collect(f.Context(), tenant, store.Retention{DaysAfter: "2026-04-01"})
	f.must(err)
	want(map[string]int64{later: beyondAFloat})
}
