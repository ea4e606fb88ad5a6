package boltstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/ibid/ibid/store"
)

// Chunks implements store.Store.
func (s *Store) Chunks(ctx context.Context, session store.Session, addresses []store.Address) ([][]byte, error) {
	chunks := make([][]byte, len(addresses))
	err := s.transact(ctx, read, func(t tables) (err error) {
		for i, address := range addresses {
			if chunks[i], _, err = t.chunk(session.Tenant, address); err != nil {
				return chunkError(address, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return chunks, nil
}

// chunk returns a verified copy of a chunk. It returns the body's sequence even
// if the body is damaged, and zero if the index does not give one.
func (t tables) chunk(tenant string, address store.Address) (data []byte, sequence uint64, err error) {
	found, err := t.index.getFixed(addressKey(tenant, address), &sequence)
	if err != nil {
		return nil, 0, err
	}
	if !found {
		return nil, 0, store.ErrMissing
	}
	key := bodyKey(tenant, sequence)
	value, err := unseal(key, t.bodies.bucket.Get(key))
	if err != nil {
		return nil, sequence, err
	}
	data, err = decodeBody(address, value)
	return data, sequence, err
}

// holds reports whether the store has a good copy of chunk, and fails if it has
// other bytes at that address. The sequence is as from tables.chunk.
func (t tables) holds(tenant string, chunk store.Chunk) (held bool, sequence uint64, err error) {
	data, sequence, err := t.chunk(tenant, chunk.Address)
	switch {
	case errors.Is(err, store.ErrMissing), errors.Is(err, store.ErrCorrupt):
		return false, sequence, nil
	case err != nil:
		return false, 0, err
	case !bytes.Equal(data, chunk.Data):
		return false, 0, chunkError(chunk.Address, store.ErrCollision)
	}
	return true, sequence, nil
}

// neededChunks returns, once each, the chunks that have to be written.
func (t tables) neededChunks(tenant string, chunks []store.Chunk) ([]store.Chunk, error) {
	var needed []store.Chunk
	seen := make(map[store.Address][]byte, len(chunks))
	for _, chunk := range chunks {
		// It could be written, but would fail verification on every read.
		if store.NewChunk(chunk.Data).Address != chunk.Address {
			return nil, chunkError(chunk.Address, errors.New("the address is not the hash of the bytes"))
		}
		if data, ok := seen[chunk.Address]; ok {
			if !bytes.Equal(data, chunk.Data) {
				return nil, chunkError(chunk.Address, store.ErrCollision)
			}
			continue
		}
		seen[chunk.Address] = chunk.Data
		held, _, err := t.holds(tenant, chunk)
		if err != nil {
			return nil, err
		}
		if !held {
			needed = append(needed, chunk)
		}
	}
	return needed, nil
}

// addChunk stores a new chunk or replaces a damaged one, which is already counted.
func (t tables) addChunk(tenant string, b body, n *counters) error {
	// Another commit may have taken the address since this one was prepared.
	held, sequence, err := t.holds(tenant, b.chunk)
	if held || err != nil {
		return err
	}
	if sequence == 0 {
		key := addressKey(tenant, b.chunk.Address)
		if t.index.bucket.Get(key) == nil {
			n.Chunks++
			n.StoredBytes += int64(len(b.encoded))
		}
		n.Sequence++
		sequence = n.Sequence
		if err := t.index.putFixed(key, sequence); err != nil {
			return err
		}
	}
	return t.bodies.put(bodyKey(tenant, sequence), []byte{b.encoding}, b.encoded)
}

func chunkError(address store.Address, err error) error {
	return fmt.Errorf("chunk %016x: %w", address, err)
}
