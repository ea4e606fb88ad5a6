//go:build fleet

package valkeystore

import (
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

func TestAServerThatStartsToEvictIsGivenNoText(t *testing.T) {
	t.Parallel()
	ctx, node, key := t.Context(), fleettest.StartNode(t), keyOf("s")
	s := open(t, node.URL())
	first := commitOf(key, store.Version{}, "first")
	version := commit(t, s, first)

	must(t, node.Admin.ConfigSet(ctx, "maxmemory-policy", "allkeys-lfu").Err())
	pingErr := s.Ping(ctx)
	_, commitErr := s.Commit(ctx, commitOf(key, version, "second"))
	for _, err := range []error{pingErr, commitErr} {
		if err == nil || !strings.Contains(err.Error(), node.Addr+": maxmemory-policy allkeys-lfu") {
			t.Fatalf("got %v, want the server and its policy", err)
		}
	}
	// Markers still expand, and losses are still recorded.
	_, err := s.Chunks(ctx, key.Session, first.References[0].Chunks)
	must(t, err)
	version = commit(t, s, store.Commit{Key: key, After: version, Restart: true})

	// This policy evicts only keys that expire.
	must(t, node.Admin.ConfigSet(ctx, "maxmemory-policy", "volatile-lru").Err())
	must(t, s.Ping(ctx))
	commit(t, s, commitOf(key, version, "second"))
}
