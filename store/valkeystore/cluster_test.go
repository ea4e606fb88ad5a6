//go:build fleet

package valkeystore

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

// fill writes enough sessions for every primary to have some.
func fill(t *testing.T, s *Store) {
	t.Helper()
	for i := range 12 {
		key := keyOf(fmt.Sprint("session ", i))
		c := commitOf(key, store.Version{}, s.NewID(key.Session))
		c.Day = "2001-01-01"
		commit(t, s, c)
	}
}

// wantCollectedInPart lets everything expire while one primary cannot take part.
func wantCollectedInPart(t *testing.T, s *Store, healthy []*fleettest.Node) {
	t.Helper()
	s.now = func() time.Time { return time.Now().Add(time.Hour) }
	collected, err := s.Collect(t.Context(), "t", store.Retention{UsedAfter: s.now(), DaysAfter: "2002-01-01"})
	if err == nil || collected.References == 0 {
		t.Errorf("got %+v and %v, want both progress and an error", collected, err)
	}
	for _, n := range healthy {
		if left := n.Admin.Keys(t.Context(), s.prefix+"*:r").Val(); len(left) > 0 {
			t.Errorf("a healthy primary still has %q", left)
		}
	}
}

func TestAClusterThatHasLostAPrimary(t *testing.T) {
	t.Parallel()
	cluster := fleettest.StartCluster(t, "--cluster-node-timeout", "20000")
	options := "&" + patient + "&prefix="
	running := open(t, cluster.URL()+options+"running")
	during, after := open(t, cluster.URL()+options+"during"), open(t, cluster.URL()+options+"after")
	for _, s := range []*Store{running, during, after} {
		fill(t, s)
	}

	cluster.Primaries[0].Kill()
	t.Run("CollectionGoesOnWhileItIsDead", func(t *testing.T) { wantCollectedInPart(t, during, cluster.Primaries[1:]) })
	cluster.FailOver(t, 0)

	t.Run("ARunningStoreIsReady", func(t *testing.T) { must(t, running.Ping(t.Context())) })
	t.Run("CollectionGoesOnWhileItsHeirTakesNoWrites", func(t *testing.T) {
		_ = after.Ping(t.Context()) // for the new map
		wantCollectedInPart(t, after, cluster.Primaries[1:])
	})
	t.Run("ANewStoreFindsEverySession", func(t *testing.T) {
		s := open(t, cluster.URL()+options+"running")
		sessions, err := s.Sessions(t.Context(), "t")
		if err != nil || len(sessions) != 12 {
			t.Fatalf("got %q: %v", sessions, err)
		}
		for _, id := range sessions {
			_, err := s.Read(t.Context(), keyOf(id).Session)
			must(t, err)
		}
	})
	t.Run("ASilentAddressIsPassedOver", func(t *testing.T) {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer silent.Close()
		// A read may take longer than this, so waiting for the silent address fails.
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		s, err := Open(ctx, "redis://"+silent.Addr().String()+"?addr="+cluster.Primaries[1].Addr+options+"running")
		must(t, err)
		must(t, s.Close())
	})
}
