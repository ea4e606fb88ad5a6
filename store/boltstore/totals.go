package boltstore

import "context"

// addTotals leaves the day that the counters hold in its place.
func (t tables) addTotals(tenant string, totals map[string]int64, n *counters) error {
	for name, amount := range totals {
		if name == n.day {
			n.daySpent += amount
			continue
		}
		// A damaged total starts again, or it would fail every commit that adds to it.
		total, _, _ := number(t.index.peek(dayKey(tenant, name)))
		if err := t.index.put(dayKey(tenant, name), encode(total+uint64(amount)), longName(name)); err != nil {
			return err
		}
	}
	return nil
}

// SpentOn implements store.Store.
func (s *Store) SpentOn(ctx context.Context, tenant, day string) (int64, error) {
	totals, err := s.Totals(ctx, tenant, []string{day})
	return totals[0], err
}

// Totals implements store.Totaler.
func (s *Store) Totals(ctx context.Context, tenant string, names []string) ([]int64, error) {
	totals := make([]int64, len(names))
	return totals, s.view(ctx, func(t tables) error {
		n, err := t.counters(tenant)
		for i := 0; i < len(names) && err == nil; i++ {
			totals[i], err = t.total(tenant, names[i], n)
		}
		return err
	})
}

func (t tables) total(tenant, name string, n counters) (int64, error) {
	if name == n.day {
		return n.daySpent, nil
	}
	total, _, err := number(t.index.get(dayKey(tenant, name)))
	return int64(total), err
}

// AllTotals implements store.Totaler.
func (s *Store) AllTotals(ctx context.Context, tenant string) (map[string]int64, error) {
	totals := map[string]int64{}
	return totals, s.view(ctx, func(t tables) error {
		n, err := t.counters(tenant)
		if err != nil {
			return err
		}
		if n.day != "" {
			totals[n.day] = n.daySpent
		}
		prefix := indexPrefix(tenant, dayKind)
		return t.index.each(prefix, func(key, sealed []byte) error {
			var total int64
			value, err := unseal(key, sealed)
			if err == nil {
				value, err = decode(value, &total)
			}
			if err != nil {
				return broken("a total is unreadable")
			}
			totals[readName(key[len(prefix):], value)] = total
			return nil
		})
	})
}
