package valkeystore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

// sum adds up fields of one hash in each of a tenant's shards, in one round trip.
func (s *Store) sum(ctx context.Context, tenant string, key func(shard) string, fields ...string) ([]int64, error) {
	t := s.tenant(tenant)
	var replies [shardCount]*redis.SliceCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i := range replies {
			replies[i] = pipe.HMGet(ctx, key(t.shard(i)), fields...)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read totals: %w", err)
	}
	sums := make([]int64, len(fields))
	for _, reply := range replies {
		for i, value := range reply.Val() {
			if text, ok := value.(string); ok {
				n, err := strconv.ParseInt(text, 10, 64)
				if err != nil {
					return nil, corrupt("the total %q is unreadable", fields[i])
				}
				sums[i] += n
			}
		}
	}
	return sums, nil
}

// Stats implements store.Store. Its cost does not grow with the store.
func (s *Store) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	n, err := s.sum(ctx, tenant, shard.totals, "sessions", "references", "chunks", "logical", "stored", "collected")
	if err != nil {
		return store.Stats{}, err
	}
	return store.Stats{
		Sessions: n[0], References: n[1], Chunks: n[2],
		LogicalBytes: n[3], StoredBytes: n[4], CollectedBytes: n[5],
	}, nil
}

// SpentOn implements store.Store. A daily budget asks at every result, so what other
// processes have spent shows up to a second late.
func (s *Store) SpentOn(ctx context.Context, tenant, day string) (int64, error) {
	if err := s.usable(ctx); err != nil {
		return 0, err
	}
	if spent, ok := s.days.get(tenant, day, s.now()); ok {
		return spent, nil
	}
	n, err := s.sum(ctx, tenant, shard.days, day)
	if err != nil {
		return 0, err
	}
	s.days.put(tenant, dayTotal{day, n[0], s.now()})
	return n[0], nil
}

// Totals implements store.Totaler.
func (s *Store) Totals(ctx context.Context, tenant string, names []string) ([]int64, error) {
	if len(names) == 0 {
		return nil, s.usable(ctx)
	}
	return s.sum(ctx, tenant, shard.days, names...)
}

// AllTotals implements store.Totaler.
func (s *Store) AllTotals(ctx context.Context, tenant string) (map[string]int64, error) {
	t := s.tenant(tenant)
	var replies [shardCount]*redis.MapStringStringCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i := range replies {
			replies[i] = pipe.HGetAll(ctx, t.shard(i).days())
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read totals: %w", err)
	}
	totals := map[string]int64{}
	for _, reply := range replies {
		for name, text := range reply.Val() {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return nil, corrupt("the total %q is unreadable", name)
			}
			totals[name] += n
		}
	}
	return totals, nil
}

// dayCache holds the day that each tenant last asked about.
type dayCache struct {
	mu     sync.Mutex
	totals map[string]dayTotal
}

type dayTotal struct {
	day   string
	spent int64
	read  time.Time
}

func (c *dayCache) get(tenant, day string, now time.Time) (int64, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.totals[tenant]
	return total.spent, total.day == day && now.Sub(total.read) < time.Second
}

func (c *dayCache) put(tenant string, total dayTotal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.totals == nil {
		c.totals = map[string]dayTotal{}
	}
	c.totals[tenant] = total
}

func (c *dayCache) add(tenant, day string, spent int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if total := c.totals[tenant]; day != "" && total.day == day {
		total.spent += spent
		c.totals[tenant] = total
	}
}

// Tenants implements store.Store.
func (s *Store) Tenants(ctx context.Context) ([]string, error) {
	var names *redis.StringSliceCmd
	if err := s.pipelined(ctx, func(pipe redis.Pipeliner) { names = pipe.SMembers(ctx, s.tenantsKey()) }); err != nil {
		return nil, fmt.Errorf("list tenants: %w", err)
	}
	return slices.Sorted(slices.Values(names.Val())), nil
}

// Sessions implements store.Store. It reads a page at a time, so as to hold no server up.
func (s *Store) Sessions(ctx context.Context, tenant string) ([]string, error) {
	const pageSize = 200
	t := s.tenant(tenant)
	names := map[string]bool{}
	cursors := map[shard]uint64{}
	for i := range shardCount {
		cursors[t.shard(i)] = 0
	}
	for len(cursors) > 0 {
		pages := map[shard]*redis.ScanCmd{}
		err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
			for sh, cursor := range cursors {
				pages[sh] = pipe.HScan(ctx, sh.names(), cursor, "", pageSize)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("list sessions: %w", err)
		}
		for sh, page := range pages {
			pairs, next := page.Val()
			for pair := range slices.Chunk(pairs, 2) {
				names[pair[1]] = true
			}
			cursors[sh] = next
			if next == 0 {
				delete(cursors, sh)
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}
