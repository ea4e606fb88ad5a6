package boltstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"

	"github.com/ibid/ibid/store"
)

const stampSize = 8

// Load implements store.Store. A caller that is up to date costs two lookups.
func (s *Store) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	var tail store.Tail
	err := s.transact(ctx, read, func(t tables) (err error) {
		tail, err = t.tail(key, after)
		return err
	})
	if err != nil {
		return store.Tail{}, err
	}
	return tail, nil
}

func (t tables) tail(key store.Key, after store.Version) (store.Tail, error) {
	log := newLogPrefix(key)
	h, err := t.head(log)
	if err != nil {
		return store.Tail{}, err
	}
	tail := store.Tail{Version: h.version()}
	found, err := t.logs.getFixed(spentKey(key.Session), &tail.Spent)
	switch {
	case err != nil:
		return tail, err
	case h.Generation == 0:
		tail.Whole = true
		return tail, nil
	case !found:
		return tail, corrupt("a log has no session")
	case after == tail.Version:
		return tail, nil
	}

	if after.Generation >= h.Restart && after.Generation < h.Generation {
		key := log.recordKey(after.Generation)
		stamp, _, err := unsealRecord(key, t.logs.bucket.Get(key))
		if err != nil {
			return tail, err
		}
		if stamp == after.Stamp {
			tail.Records, err = t.records(log, after.Generation+1, h.Generation)
			return tail, err
		}
	}
	tail.Whole = true
	tail.Records, err = t.records(log, h.Restart, h.Generation)
	return tail, err
}

// head returns the zero head for a log that was never written.
func (t tables) head(log logPrefix) (head, error) {
	var h head
	found, err := t.logs.getFixed(log.headKey(), &h)
	if found || err != nil {
		return h, err
	}
	if key, _ := t.logs.bucket.Cursor().Seek(log); bytes.HasPrefix(key, log) {
		return h, corrupt("a log has no head")
	}
	return h, nil
}

// records copies generations first to last, inclusive.
func (t tables) records(log logPrefix, first, last uint64) ([][]byte, error) {
	var records [][]byte
	cursor := t.logs.bucket.Cursor()
	key, sealed := cursor.Seek(log.recordKey(first))
	for generation := first; generation <= last; generation++ {
		if !bytes.Equal(key, log.recordKey(generation)) {
			return nil, corrupt("a log lacks record %d", generation)
		}
		_, record, err := unsealRecord(key, sealed)
		if err != nil {
			return nil, err
		}
		records = append(records, bytes.Clone(record))
		key, sealed = cursor.Next()
	}
	return records, nil
}

func unsealRecord(key, sealed []byte) (stamp uint64, record []byte, err error) {
	value, err := unseal(key, sealed)
	if err != nil || len(value) < stampSize {
		return 0, nil, corrupt("a record is missing or unreadable")
	}
	return binary.BigEndian.Uint64(value), value[stampSize:], nil
}

// currentHead returns the head that c follows, or ErrStale.
func (t tables) currentHead(c store.Commit) (head, error) {
	h, err := t.head(newLogPrefix(c.Key))
	if err == nil && h.version() != c.After {
		err = store.ErrStale
	}
	return h, err
}

func (t tables) appendRecord(c store.Commit) (store.Version, error) {
	h, err := t.currentHead(c)
	if err != nil {
		return store.Version{}, err
	}
	h.Generation++
	h.Stamp = rand.Uint64()
	if c.Restart || h.Generation == 1 {
		h.Restart = h.Generation
	}
	log := newLogPrefix(c.Key)
	if err := t.logs.put(log.recordKey(h.Generation), binary.BigEndian.AppendUint64(nil, h.Stamp), c.Record); err != nil {
		return store.Version{}, err
	}
	return h.version(), t.logs.putFixed(log.headKey(), h, longName(c.Key.Context))
}

func (t tables) addSpent(c store.Commit, n *counters) error {
	key := spentKey(c.Key.Session)
	var spent int64
	found, err := t.logs.getFixed(key, &spent)
	if err != nil {
		return err
	}
	if !found {
		n.Sessions++
	}
	if err := t.logs.putFixed(key, spent+c.Spent, longName(c.Key.Session.ID)); err != nil || c.Day == "" {
		return err
	}
	key, spent = dayKey(c.Key.Session.Tenant, c.Day), 0
	if _, err := t.meta.getFixed(key, &spent); err != nil {
		return err
	}
	return t.meta.putFixed(key, spent+c.Spent, longName(c.Day))
}
