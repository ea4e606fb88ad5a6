//go:build fleet

package fleettest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// load is what the primaries have done, by their own counts.
type load struct{ requests, received, sent, cpu float64 }

func sumOf(pattern, text string) (sum float64) {
	for _, match := range regexp.MustCompile(pattern+`([\d.]+)`).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(match[1], 64)
		sum += n
	}
	return sum
}

// load counts each script and read as a round trip, which is an upper bound. A WAIT
// goes with its script. No script uses MGET or HMGET.
func (c *Cluster) load(t *testing.T) (l load) {
	for _, n := range c.Primaries {
		clients, err := n.Admin.Do(t.Context(), "CLIENT", "LIST", "TYPE", "normal").Text()
		Must(t, err)
		info := n.Admin.Info(t.Context(), "commandstats", "cpu").Val()
		l.requests += sumOf(`cmdstat_(?:eval|evalsha|mget|hmget):calls=`, info)
		l.received += sumOf(`tot-net-in=`, clients)
		l.sent += sumOf(`tot-net-out=`, clients)
		l.cpu += sumOf(`used_cpu_(?:sys|user):`, info)
	}
	return l
}

func keysOf(t *testing.T, n *Node, pattern string) []string {
	keys, err := n.Admin.Keys(t.Context(), pattern).Result()
	Must(t, err)
	return keys
}

// memory is what the keys take on the primaries.
func (c *Cluster) memory(t *testing.T) (bytes float64) {
	for _, n := range c.Primaries {
		pipe := n.Admin.Pipeline()
		for _, key := range keysOf(t, n, "*") {
			pipe.MemoryUsage(t.Context(), key, 0)
		}
		sizes, err := pipe.Exec(t.Context())
		Must(t, err)
		for _, size := range sizes {
			bytes += float64(size.(*redis.IntCmd).Val())
		}
	}
	return bytes
}

// makeDue spares a test the quarter of an hour before new sessions are collected.
func (c *Cluster) makeDue(t *testing.T) {
	for _, n := range c.Primaries {
		for _, key := range keysOf(t, n, "*:unsettled") {
			Must(t, n.Admin.Do(t.Context(), "ZUNIONSTORE", key, 1, key, "WEIGHTS", 0).Err())
		}
	}
}

// collect uses the only command that collects at once.
func collect(t *testing.T, s *service) {
	c := connect(t, s)
	Must(t, newAgent(c, "scratch").playAll(t.Context(), slices.Collect(generate(0, 1))))
	Must(t, c.Close())
	if out := s.ask("forget", "scratch"); !strings.Contains(out, "removed: 1") {
		t.Fatal(out)
	}
}
