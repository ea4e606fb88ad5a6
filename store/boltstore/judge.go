package boltstore

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/ibid/ibid/store"
)

// dropStep is how many records before a restart one transaction removes.
const dropStep = 1024

// judgeSessions judges every session, and then again those that were written meanwhile,
// so that a busy one is spared only if it is written during the sweep as well.
func (c *collection) judgeSessions(ctx context.Context) error {
	var names []string
	err := c.view(ctx, func(t tables) (err error) {
		names, err = t.logs.names(tenantPrefix(c.tenant))
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := c.judgeSession(ctx, sessionKeys{c.tenant, name}); err != nil {
			return err
		}
	}
	for k := range c.takeWritten() {
		if err := c.judgeSession(ctx, k); err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) judgeSession(ctx context.Context, k sessionKeys) error {
	var logs []logPrefix
	err := c.view(ctx, func(t tables) (err error) {
		logs, err = t.logsOf(k)
		if err == nil && c.policy.Judge == nil && len(logs) > 0 {
			err = c.spare(t, k)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, log := range logs {
		if err := c.judgeLog(ctx, k, log); err != nil {
			return err
		}
	}
	return c.tidySession(ctx, k)
}

// A reading is the part of a log that follows its last damaged record.
type reading struct {
	key  store.Key
	head head
	log  store.Log
	// first is the generation of log's first record.
	first uint64
}

// readable fails if the log cannot be loaded, and gives nothing if it is gone.
func (t tables) readable(k sessionKeys, log logPrefix) (r reading, err error) {
	r.head, r.key.Context, err = t.namedHead(k, log)
	if err != nil || r.head.generation == 0 {
		return r, err
	}
	if _, found, _ := t.spent(k); !found {
		return r, corrupt("a log has no session")
	}
	r.key.Session.Tenant = k.tenant
	r.key.Session.ID, _ = t.sessionID(k)
	r.first = r.head.first
	r.log, err = t.export(log, r.head, r.key.Context, r.first)
	if err == nil {
		return r, nil
	}
	for r.first = r.head.restart; r.first > r.head.first; r.first-- {
		if _, err := t.record(log, r.first-1); err != nil {
			break
		}
	}
	r.log, err = t.export(log, r.head, r.key.Context, r.first)
	return r, err
}

func (c *collection) judgeLog(ctx context.Context, k sessionKeys, log logPrefix) error {
	var r reading
	err := c.view(ctx, func(t tables) (err error) {
		r, err = t.readable(k, log)
		return err
	})
	if isLocalDamage(err) {
		return c.removeDamaged(ctx, k, log)
	}
	if err != nil || r.head.generation == 0 {
		return err
	}
	keepFrom := r.first
	if c.policy.Judge != nil {
		verdict := c.policy.Judge(r.key, r.log)
		mark(c.needed, verdict.Needed)
		keepFrom += uint64(verdict.Drops(r.log))
	}
	if r.first > r.head.first {
		c.removed.Damaged++
	}
	for h, changed := r.head, false; h.first < keepFrom && !changed; {
		// The records from the restart on are of use only together, so they go in one step.
		next := min(h.first+dropStep, keepFrom)
		if next > h.restart {
			next = keepFrom
		}
		err := c.remove(ctx, func(step *removal, _ *counters) error {
			if now, _, err := step.head(log); err != nil || now != h {
				changed = true
				return errUnchanged
			}
			return step.dropRecords(k, log, r.key.Context, h, next)
		})
		if err != nil {
			return err
		}
		h.first = next
	}
	return nil
}

// removeDamaged does what the log's next reader would have to: it resets it.
func (c *collection) removeDamaged(ctx context.Context, k sessionKeys, log logPrefix) error {
	return c.remove(ctx, func(r *removal, _ *counters) error {
		if _, err := r.readable(k, log); err == nil {
			return errUnchanged
		}
		r.Damaged++
		r.Logs++
		return r.logs.deleteAll(log)
	})
}

// dropRecords removes the records before generation next, and an emptied log's head.
func (r *removal) dropRecords(k sessionKeys, log logPrefix, context string, h head, next uint64) error {
	inherited := r.inherited(k)
	var keys [][]byte
	for generation := h.first; generation < next; generation++ {
		key := log.recordKey(generation)
		inherited = appendCommitted(inherited, key, r.logs.bucket.Get(key))
		keys = append(keys, key)
	}
	slices.Sort(inherited)
	isGone := func(address store.Address) bool { return !r.hasChunk(k.tenant, address) }
	inherited = slices.DeleteFunc(slices.Compact(inherited), isGone)
	if err := r.index.put(k.inherited(), encodeAddresses(inherited)); err != nil {
		return err
	}
	r.Records += int64(len(keys))
	if next > h.generation {
		r.Logs++
		return r.logs.deleteAll(log)
	}
	if err := r.logs.delete(keys...); err != nil {
		return err
	}
	h.first = next
	return r.putHead(log, h, context)
}

// inherited lists chunks that the session committed with records since dropped.
func (t tables) inherited(k sessionKeys) []store.Address {
	value, _, _ := t.index.peek(k.inherited())
	return appendAddresses(nil, value)
}

// appendCommitted adds the chunks of a log's entry, if it is a sound record.
func appendCommitted(addresses []store.Address, key, sealed []byte) []store.Address {
	if lastNumber(key) == math.MaxUint64 {
		return addresses
	}
	r, _ := unsealRecord(key, sealed)
	return appendAddresses(addresses, r.addresses)
}

// leftovers holds the keys of a session that no log or reference needs, by bucket.
type leftovers struct {
	logs, index [][]byte
	// empty means that the session has no log and no reference, so it is removed too.
	empty bool
	// lost means that the session stays, but its own entry is missing or damaged.
	lost bool
}

func (l leftovers) none() bool {
	return len(l.logs)+len(l.index) == 0 && !l.lost
}

func (t tables) leftovers(k sessionKeys) (l leftovers, err error) {
	logs, err := t.logsOf(k)
	if err != nil {
		return l, err
	}
	if _, _, err := t.index.peek(k.inherited()); err != nil || len(logs) == 0 && t.index.has(k.inherited()) {
		l.index = append(l.index, k.inherited())
	}
	l.empty = len(logs) == 0
	err = t.index.each(k.links(), func(link, _ []byte) error {
		if _, _, found, _ := t.follow(k, link); found {
			l.empty = false
		} else {
			l.index = append(l.index, bytes.Clone(link))
		}
		return nil
	})
	if err != nil {
		return l, err
	}
	_, found, _ := t.spent(k)
	l.lost = !found && !l.empty
	if l.empty {
		l.logs, err = t.logs.keys(k.prefix())
	}
	return l, err
}

// tidySession removes a session that has nothing left, and mends one that has.
func (c *collection) tidySession(ctx context.Context, k sessionKeys) error {
	var l leftovers
	err := c.view(ctx, func(t tables) (err error) {
		l, err = t.leftovers(k)
		return err
	})
	if err != nil || l.none() {
		return err
	}
	return c.remove(ctx, func(r *removal, n *counters) (err error) {
		l, err = r.leftovers(k)
		if err != nil {
			return err
		}
		if l.empty && r.logs.has(k.spent()) {
			n.Sessions--
			r.Sessions++
		}
		if id, ok := r.sessionID(k); ok && l.lost {
			r.Damaged++
			if err := r.putSpent(store.Session{Tenant: k.tenant, ID: id}, 0); err != nil {
				return err
			}
		}
		if err := r.index.delete(l.index...); err != nil {
			return err
		}
		return r.logs.delete(l.logs...)
	})
}
