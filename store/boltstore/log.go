package boltstore

import (
	"bytes"
	"context"
	"math/rand/v2"

	"github.com/klauspost/compress/s2"

	"github.com/ibid/ibid/store"
)

type head struct {
	generation, stamp uint64
	// restart is the generation that a whole tail begins with, and first is the
	// oldest that is kept.
	restart, first uint64
}

func (h head) version() store.Version {
	return store.Version{Generation: h.generation, Stamp: h.stamp}
}

type record struct {
	stamp uint64
	// Both are still encoded. addresses are the chunks that were committed with it.
	addresses, data []byte
}

// Load implements store.Store. A caller that is up to date costs two lookups.
func (s *Store) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	var tail store.Tail
	err := s.view(ctx, func(t tables) (err error) {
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
	h, _, err := t.head(log)
	if err != nil {
		return store.Tail{}, err
	}
	spent, found, err := t.spent(keysOf(key.Session))
	tail := store.Tail{Version: h.version(), Spent: spent}
	switch {
	case err != nil:
		return tail, err
	case h.generation == 0:
		tail.Whole = true
		return tail, nil
	case !found:
		return tail, corrupt("a log has no session")
	case after == tail.Version:
		return tail, nil
	}

	if after.Generation >= h.restart && after.Generation < h.generation {
		r, err := t.record(log, after.Generation)
		if err != nil {
			return tail, err
		}
		if r.stamp == after.Stamp {
			tail.Records, err = t.records(log, after.Generation+1, h.generation)
			return tail, err
		}
	}
	tail.Whole = true
	tail.Records, err = t.records(log, h.restart, h.generation)
	return tail, err
}

// head returns the zero head for a log that was never written. A lost head shows as
// records without one, so peek is enough, and a damaged neighbour does not fail this log.
func (t tables) head(log logPrefix) (h head, longContext []byte, err error) {
	value, found, err := t.logs.peek(log.headKey())
	if found {
		longContext, err = decode(value, &h.generation, &h.stamp, &h.restart, &h.first)
	} else if key, _ := t.logs.bucket.Cursor().Seek(log); err == nil && bytes.HasPrefix(key, log) {
		err = corrupt("a log has no head")
	}
	return h, longContext, err
}

func (t tables) putHead(log logPrefix, h head, context string) error {
	return t.logs.put(log.headKey(), encode(h.generation, h.stamp, h.restart, h.first), longName(context))
}

// records copies generations first to last, inclusive.
func (t tables) records(log logPrefix, first, last uint64) ([][]byte, error) {
	var records [][]byte
	cursor := t.logs.bucket.Cursor()
	key, sealed := cursor.Seek(log.recordKey(first))
	for generation := first; generation <= last; generation++ {
		if !bytes.HasPrefix(key, log) || lastNumber(key) != generation {
			return nil, corrupt("a log lacks record %d", generation)
		}
		r, err := unsealRecord(key, sealed)
		if err != nil {
			return nil, err
		}
		data, err := s2.Decode([]byte{}, r.data)
		if err != nil {
			return nil, corrupt("decompress record %d: %v", generation, err)
		}
		records = append(records, data)
		key, sealed = cursor.Next()
	}
	return records, nil
}

func (t tables) record(log logPrefix, generation uint64) (record, error) {
	key := log.recordKey(generation)
	return unsealRecord(key, t.logs.bucket.Get(key))
}

func unsealRecord(key, sealed []byte) (r record, err error) {
	value, err := unseal(key, sealed)
	if err == nil {
		value, err = decode(value, &r.stamp)
	}
	if err == nil {
		r.addresses, r.data, err = cutField(value)
	}
	if err != nil {
		return record{}, corrupt("record %d is missing or unreadable", lastNumber(key))
	}
	return r, nil
}

func (t tables) appendRecord(c store.Commit, h *head, addresses []store.Address, compressed []byte) error {
	h.generation++
	h.stamp = rand.Uint64()
	h.first = max(h.first, 1)
	if c.Restart || h.generation == 1 {
		h.restart = h.generation
	}
	log := newLogPrefix(c.Key)
	header := appendField(encode(h.stamp), encodeAddresses(addresses))
	if err := t.logs.put(log.recordKey(h.generation), header, compressed); err != nil {
		return err
	}
	return t.putHead(log, *h, c.Key.Context)
}

// spent reads the entry that makes a session exist.
func (t tables) spent(k sessionKeys) (spent int64, found bool, err error) {
	total, found, err := number(t.logs.peek(k.spent()))
	return int64(total), found, err
}

func (t tables) putSpent(session store.Session, spent int64) error {
	return t.logs.put(keysOf(session).spent(), encode(uint64(spent)), longName(session.ID))
}

// Reset implements store.Store.
func (s *Store) Reset(ctx context.Context, key store.Key) error {
	return s.update(ctx, func(t tables) error {
		k := keysOf(key.Session)
		keys, err := t.logs.keys(newLogPrefix(key))
		if err != nil {
			return err
		}
		if len(keys) == 0 && !t.logs.has(k.spent()) {
			return errUnchanged
		}
		if err := t.logs.delete(keys...); err != nil {
			return err
		}
		// The total may be what is damaged, and then starts again from zero.
		spent, _, _ := t.spent(k)
		return t.putSpent(key.Session, spent)
	})
}
