package boltstore

import (
	"context"
	"slices"

	"github.com/ibid/ibid/store"
)

// counters holds the values of a tenant that every commit changes.
type counters struct {
	store.Stats
	// sequence is that of the newest body. None is used twice.
	sequence int64
	// recent holds the addresses of the newest bodies, which the index lacks.
	recent string
	// The day last written keeps its total here, which saves each commit a page.
	day      string
	daySpent int64
}

func (n *counters) numbers() []*int64 {
	return []*int64{
		&n.Sessions, &n.References, &n.Chunks, &n.LogicalBytes, &n.StoredBytes, &n.CollectedBytes,
		&n.sequence, &n.daySpent,
	}
}

func decodeCounters(value []byte) (n counters, longTenant []byte, err error) {
	value, err = decode(value, n.numbers()...)
	if err != nil {
		return n, nil, err
	}
	recent, value, err := cutField(value)
	if err != nil {
		return n, nil, err
	}
	day, longTenant, err := cutField(value)
	n.recent, n.day = string(recent), string(day)
	return n, longTenant, err
}

func (t tables) counters(tenant string) (n counters, err error) {
	value, found, err := t.meta.get(countersKey(tenant))
	if found {
		n, _, err = decodeCounters(value)
	}
	if err != nil {
		return n, broken("a tenant's counters are unreadable")
	}
	return n, nil
}

func (t tables) putCounters(tenant string, n counters) error {
	// Removing a damaged entry can count something that was never added.
	for _, count := range []*int64{&n.Sessions, &n.References, &n.Chunks, &n.StoredBytes} {
		*count = max(*count, 0)
	}
	numbers := make([]uint64, 0, 8)
	for _, number := range n.numbers() {
		numbers = append(numbers, uint64(*number))
	}
	fields := appendField(nil, []byte(n.recent))
	fields = appendField(fields, []byte(n.day))
	return t.meta.put(countersKey(tenant), encode(numbers...), fields, longName(tenant))
}

// count runs fn with the tenant's counters, and stores them if it changed them.
func (t tables) count(tenant string, fn func(*counters) error) error {
	n, err := t.counters(tenant)
	if err != nil {
		return err
	}
	before := n
	if err := fn(&n); err != nil || n == before {
		return err
	}
	return t.putCounters(tenant, n)
}

func (t tables) addToDay(tenant, day string, spent int64, n *counters) error {
	if day == "" {
		return nil
	}
	if day != n.day {
		if n.day != "" {
			if err := t.index.put(dayKey(tenant, n.day), encode(uint64(n.daySpent)), longName(n.day)); err != nil {
				return err
			}
		}
		// A damaged total starts again, or it would fail every commit of its day.
		total, _, _ := number(t.index.peek(dayKey(tenant, day)))
		n.day, n.daySpent = day, int64(total)
		if err := t.index.delete(dayKey(tenant, day)); err != nil {
			return err
		}
	}
	n.daySpent += spent
	return nil
}

// Stats implements store.Store. StoredBytes is after compression, and leaves
// out keys, checksums and bbolt's overhead. It falls a moment after some commits,
// as their chunks are packed.
func (s *Store) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	var n counters
	err := s.view(ctx, func(t tables) (err error) {
		n, err = t.counters(tenant)
		return err
	})
	return n.Stats, err
}

// Tenants implements store.Store.
func (s *Store) Tenants(ctx context.Context) (tenants []string, err error) {
	err = s.view(ctx, func(t tables) (err error) {
		tenants, err = t.tenants()
		return err
	})
	return tenants, err
}

func (t tables) tenants() (tenants []string, err error) {
	err = t.meta.each([]byte{'t'}, func(key, sealed []byte) error {
		value, err := unseal(key, sealed)
		if err == nil {
			_, value, err = decodeCounters(value)
		}
		if err != nil {
			return broken("a tenant's counters are unreadable")
		}
		tenants = append(tenants, readName(key[1:], value))
		return nil
	})
	slices.Sort(tenants)
	return tenants, err
}
