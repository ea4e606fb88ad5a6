//go:build fleet

package valkeystore

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

const month = 30 * 24 * time.Hour

// fleet is three processes with one clock.
type fleet struct {
	*testing.T
	stores []*Store
	node   *fleettest.Node
	now    time.Time
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	f := &fleet{T: t, node: fleettest.StartNode(t), now: time.Now()}
	for range 3 {
		s := open(t, f.node.URL())
		s.now = func() time.Time { return f.now }
		f.stores = append(f.stores, s)
	}
	return f
}

// write dates the record, for the judge.
func (f *fleet) write(session string, after store.Version) store.Version {
	c := commitOf(keyOf(session), after, fmt.Sprint(session, "/", after.Generation))
	c.Record, c.References[0].Used = []byte(f.now.Format(time.RFC3339)), f.now
	return commit(f.T, f.stores[0], c)
}

// after moves the clock, and has every process collect at once.
func (f *fleet) after(d time.Duration, wantJudged, wantSessions int64) {
	f.Helper()
	f.now = f.now.Add(d)
	var judged atomic.Int64
	policy := store.Retention{UsedAfter: f.now.Add(-month), Judge: func(_ store.Key, l store.Log) (v store.Verdict) {
		judged.Add(1)
		if last, _ := time.Parse(time.RFC3339, string(l.Records[len(l.Records)-1])); f.now.Sub(last) > month {
			v.DropRecords = len(l.Records)
		}
		return v
	}}
	var group sync.WaitGroup
	for _, s := range f.stores {
		group.Go(func() {
			if _, err := s.Collect(f.Context(), "t", policy); err != nil {
				f.Error(err)
			}
		})
	}
	group.Wait()
	if stats, err := f.stores[0].Stats(f.Context(), "t"); err != nil || judged.Load() != wantJudged || stats.Sessions != wantSessions {
		f.Fatalf("judged %d logs and left %d sessions, want %d and %d: %v", judged.Load(), stats.Sessions, wantJudged, wantSessions, err)
	}
}

func TestASessionIsJudgedOnlyWhenSomethingIsDue(t *testing.T) {
	f := newFleet(t)
	// More than are taken at once, in one shard.
	var n int64
	for i := 0; n < 2*sessionsAtOnce+5; i++ {
		if name := fmt.Sprint(i); shardNumber(digest(name)) == 0 {
			f.write(name, store.Version{})
			n++
		}
	}
	busy := f.write("busy", store.Version{})
	f.after(10*time.Minute, 0, n+1)
	f.write("busy", busy)
	f.after(6*time.Minute, n+1, n+1)
	f.after(time.Minute, 0, n+1)
	f.after(15*time.Minute, 1, n+1)
	f.after(time.Hour, 0, n+1)
	f.after(20*24*time.Hour, 0, n+1)

	must(t, f.stores[1].Touch(t.Context(), "t", []string{"busy/0"}, f.now))
	f.after(10*24*time.Hour, n+1, 1)
	f.after(19*24*time.Hour, 0, 1)
	if references, _ := f.stores[2].References(t.Context(), "t", []string{"busy/0", "busy/1"}); len(references) != 1 {
		t.Fatalf("the references are %v", references)
	}
	f.after(2*24*time.Hour, 0, 0)

	if stats := f.node.Admin.Info(t.Context(), "commandstats").Val(); strings.Contains(stats, "cmdstat_scan") || strings.Contains(stats, "cmdstat_keys") {
		t.Error("the keyspace was scanned")
	}
	for _, key := range f.node.Admin.Keys(t.Context(), "*{*").Val() {
		if !strings.HasSuffix(key, ":totals") {
			t.Errorf("%s is left", key)
		}
	}
}

func TestASessionFallsDueAgainIfItsCollectorDies(t *testing.T) {
	f := newFleet(t)
	f.write("s", store.Version{})
	f.after(time.Hour, 1, 1)
	f.now = f.now.Add(month)
	dying := f.stores[0]
	_, err := dying.Collect(t.Context(), "t", store.Retention{UsedAfter: f.now.Add(-month), Judge: func(store.Key, store.Log) store.Verdict {
		dying.Close()
		return store.Verdict{}
	}})
	if f.stores = f.stores[1:]; err == nil {
		t.Fatal("a closed store collected")
	}
	f.after(time.Minute, 0, 1)
	f.after(settleTime, 1, 0)
}
