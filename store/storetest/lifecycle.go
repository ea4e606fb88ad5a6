package storetest

import (
	"context"
	"errors"
	"time"

	"github.com/ibid/ibid/store"
)

// callAll makes one valid call of each kind to a store that holds only c.
func (f fixture) callAll(ctx context.Context, c store.Commit, version store.Version) map[string]error {
	ids := []string{c.References[0].ID}
	errs := map[string]error{}
	_, errs["Load"] = f.store.Load(ctx, c.Key, version)
	_, errs["Commit"] = f.store.Commit(ctx, fullCommit(c.Key, version, "next"))
	_, errs["Chunks"] = f.store.Chunks(ctx, c.Key.Session, addressesOf(c.Chunks))
	_, errs["References"] = f.store.References(ctx, tenant, ids)
	_, errs["Stats"] = f.store.Stats(ctx, tenant)
	_, errs["SpentOn"] = f.store.SpentOn(ctx, tenant, today)
	_, errs["Sessions"] = f.store.Sessions(ctx, tenant)
	_, errs["Read"] = f.store.Read(ctx, c.Key.Session)
	errs["Touch"] = f.store.Touch(ctx, tenant, ids, noon().Add(time.Hour))
	_, errs["Tenants"] = f.store.Tenants(ctx)
	_, errs["Collect"] = f.store.Collect(ctx, tenant, everything())
	errs["Reset"] = f.store.Reset(ctx, c.Key)
	errs["Forget"] = f.store.Forget(ctx, c.Key.Session)
	return errs
}

func testCancelled(f fixture) {
	c := fullCommit(mainKey(), store.Version{}, "first")
	version := f.commit(c)
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	for call, err := range f.callAll(ctx, c, version) {
		if !errors.Is(err, context.Canceled) {
			f.Errorf("%s: got %v, want context.Canceled", call, err)
		}
	}
	f.wantApplied(c, version)
	f.commit(fullCommit(c.Key, version, "next"))
}

func testClosed(f fixture) {
	c := fullCommit(mainKey(), store.Version{}, "first")
	version := f.commit(c)
	f.must(f.store.Close())
	for call, err := range f.callAll(f.Context(), c, version) {
		// A caller would act on those two as facts about the data.
		if err == nil || errors.Is(err, store.ErrCorrupt) || errors.Is(err, store.ErrMissing) {
			f.Errorf("%s after Close: got %v", call, err)
		}
	}
}
