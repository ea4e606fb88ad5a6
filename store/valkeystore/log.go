package valkeystore

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

// Load implements store.Store. A caller may act on a tail without committing, as when
// it answers a retry. So Load writes too, and waits: that proves that the replicas
// have all that it read, and that none of them has taken the primary's place.
func (s *Store) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	log := digest(key.Context)
	load := s.session(key.Session).call(loadScript, log, after.Generation, stampText(after.Stamp), s.replicas)
	reply, err := s.runOne(ctx, acknowledged, load)
	if err != nil {
		return store.Tail{}, fmt.Errorf("load a log: %w", err)
	}
	spent, extentText, whole, values := reply[0], reply[1], reply[2] == "whole", reply[3:]
	tail := store.Tail{Whole: whole}
	tail.Spent, err = strconv.ParseInt(cmp.Or(spent, "0"), 10, 64)
	if err != nil {
		return store.Tail{}, corrupt("a session's total is unreadable")
	}
	if extentText == "" {
		return tail, nil
	}
	e, err := parseExtent(extentText)
	if err != nil {
		return store.Tail{}, err
	}
	from := after.Generation + 1
	if whole {
		from = e.restart
	}
	if from+uint64(len(values)) != e.Generation+1 || !whole && len(values) == 0 && after != e.Version {
		return store.Tail{}, corrupt("a log lacks records")
	}
	tail.Version = e.Version
	valueAt := func(generation uint64) string { return values[generation-from] }
	tail.Records, err = e.decodeRecords(log, from, valueAt)
	if err != nil {
		return store.Tail{}, err
	}
	return tail, nil
}

// Reset implements store.Store.
func (s *Store) Reset(ctx context.Context, key store.Key) error {
	settles := s.now().Add(settleTime).Unix()
	reset := s.session(key.Session).call(resetScript, digest(key.Context), newRevision(), settles)
	_, err := s.runOne(ctx, acknowledged, reset)
	return err
}

// newRevision marks a change to a session, which voids a collection's verdicts on it.
func newRevision() string { return stampText(rand.Uint64()) }

// Chunks implements store.Store.
func (s *Store) Chunks(ctx context.Context, name store.Session, addresses []store.Address) ([][]byte, error) {
	if len(addresses) == 0 {
		return nil, s.usable(ctx)
	}
	fields := make([]string, len(addresses))
	for i, address := range addresses {
		fields[i] = chunkField(address)
	}
	var values *redis.SliceCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) { values = pipe.HMGet(ctx, s.session(name).chunks(), fields...) })
	if err != nil {
		return nil, fmt.Errorf("read chunks: %w", err)
	}
	chunks := make([][]byte, len(addresses))
	for i, address := range addresses {
		value, ok := values.Val()[i].(string)
		if !ok {
			return nil, fmt.Errorf("chunk %016x: %w", address, store.ErrMissing)
		}
		chunks[i], err = decodeChunk(address, value)
		if err != nil {
			return nil, err
		}
	}
	return chunks, nil
}
