//go:build fleet

package valkeystore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

func TestServersThatAreRefused(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	refused := func(url, want string) {
		t.Helper()
		if _, err := Open(ctx, url); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	primary, replica := fleettest.StartPair(t)
	refused(replica.URL(), "is a replica")
	refused(primary.URL()+"?addr="+replica.Addr, "not part of a cluster")

	running := open(t, primary.URL())
	must(t, primary.Admin.Set(ctx, running.formatKey(), format+1, 0).Err())
	refused(primary.URL(), "upgrade ibid")
	if running.Ping(ctx) == nil {
		t.Error("a running process is ready on a newer format")
	}
	must(t, primary.Admin.ConfigSet(ctx, "maxmemory-policy", "allkeys-lru").Err())
	refused(primary.URL(), "noeviction")

	bare := fleettest.StartNode(t, "--cluster-enabled", "yes", "--cluster-port", fleettest.FreePort(t))
	must(t, bare.Admin.ClusterAddSlotsRange(ctx, 0, 16383).Err())
	refused(bare.URL(), "no replicas")
	refused(bare.URL()+"/1", "no database number")
}

func TestAFullServerStillRecordsLossesAndRemoves(t *testing.T) {
	t.Parallel()
	ctx, node, key := t.Context(), fleettest.StartNode(t), keyOf("s")
	s := open(t, node.URL())
	version := commit(t, s, commitOf(key, store.Version{}, "first"))
	must(t, node.Admin.ConfigSet(ctx, "maxmemory", "1").Err())
	_, err := s.Commit(ctx, commitOf(key, version, "second"))
	wantError(t, err, store.ErrFull)
	commit(t, s, store.Commit{Key: key, After: version, Restart: true})
	_, err = s.Load(ctx, key, version)
	must(t, err)
	must(t, s.Ping(ctx))
	s.now = func() time.Time { return time.Now().Add(time.Hour) }
	if collected, err := s.Collect(ctx, "t", store.Retention{UsedAfter: s.now()}); err != nil || collected.References != 1 {
		t.Fatalf("got %+v: %v", collected, err)
	}
	must(t, s.Forget(ctx, key.Session))
	if keys := node.Admin.Keys(ctx, "*{*").Val(); len(keys) != 1 || !strings.HasSuffix(keys[0], ":totals") {
		t.Fatalf("forgetting left %q", keys)
	}
}

func TestDamage(t *testing.T) {
	t.Parallel()
	ctx, node := t.Context(), fleettest.StartNode(t)
	s, log := open(t, node.URL()), digest("main")
	flip := func(key, field string) {
		value := []byte(node.Admin.HGet(ctx, key, field).Val())
		value[len(value)-6] ^= 1
		must(t, node.Admin.HSet(ctx, key, field, value).Err())
	}
	for name, damage := range map[string]func(session, store.Version){
		"a record":      func(at session, _ store.Version) { flip(at.key("l"), recordField(log, 2)) },
		"a lost record": func(at session, _ store.Version) { node.Admin.HDel(ctx, at.key("l"), recordField(log, 3)) },
		"the extent":    func(at session, _ store.Version) { node.Admin.HSet(ctx, at.key("h"), "@"+log, "junk") },
		"the total":     func(at session, _ store.Version) { node.Admin.HSet(ctx, at.key("h"), "spent", "junk") },
		"a missed loss": func(at session, v store.Version) {
			node.Admin.HSet(ctx, at.key("h"), "@"+log, "1 1 3 "+stampText(v.Stamp))
		},
	} {
		key, version := keyOf(name), store.Version{}
		for i := range 3 {
			c := commitOf(key, version, fmt.Sprint(name, i))
			c.Restart = i == 1
			version = commit(t, s, c)
		}
		damage(s.session(key.Session), version)
		_, err := s.Load(ctx, key, store.Version{})
		wantError(t, err, store.ErrCorrupt)
		_, err = s.Read(ctx, key.Session)
		wantError(t, err, store.ErrCorrupt)
		must(t, s.Reset(ctx, key))
		commit(t, s, commitOf(key, store.Version{}, name))
		if archive, err := s.Read(ctx, key.Session); err != nil || len(archive.Logs[0].Records) != 1 || len(archive.References) != 4 {
			t.Fatalf("%s: got %+v: %v", name, archive, err)
		}
	}

	c := commitOf(keyOf("text"), store.Version{}, "text")
	at, addresses := s.session(c.Key.Session), c.References[0].Chunks
	c.After = commit(t, s, c)
	flip(at.chunks(), chunkField(addresses[0]))
	flip(at.references(), "text")
	_, err := s.Chunks(ctx, c.Key.Session, addresses)
	wantError(t, err, store.ErrCorrupt)
	_, err = s.References(ctx, "t", []string{"text"})
	wantError(t, err, store.ErrCorrupt)
	// The same text mends its chunk, and a collection removes what cannot be read.
	c.References = nil
	commit(t, s, c)
	_, err = s.Chunks(ctx, c.Key.Session, addresses)
	must(t, err)
	flip(at.key("l"), recordField(log, 1))
	if collected, err := (allDue{s}).Collect(ctx, "t", store.Retention{}); err != nil || collected.Damaged != 2 || collected.Sessions != 1 {
		t.Fatalf("got %+v: %v", collected, err)
	}
}
