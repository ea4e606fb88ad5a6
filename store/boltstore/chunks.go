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
	err := s.view(ctx, func(t tables) (err error) {
		for i, address := range addresses {
			chunks[i], _, err = t.chunk(session.Tenant, address)
			if err != nil {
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
	sequence, found, err := t.sequence(tenant, address)
	if err != nil {
		return nil, 0, err
	}
	if !found {
		return nil, 0, store.ErrMissing
	}
	data, err = t.body(tenant, sequence, address)
	return data, sequence, err
}

// distinctBodies returns each chunk once.
func distinctBodies(chunks []store.Chunk) ([]body, error) {
	bodies := make([]body, 0, len(chunks))
	seen := make(map[store.Address][]byte, len(chunks))
	for _, chunk := range chunks {
		// It could be written, but would fail verification on every read.
		if store.NewChunk(chunk.Data).Address != chunk.Address {
			return nil, chunkError(chunk.Address, errors.New("the address is not the hash of the bytes"))
		}
		if data, ok := seen[chunk.Address]; !ok {
			seen[chunk.Address] = chunk.Data
			bodies = append(bodies, body{Chunk: chunk})
		} else if !bytes.Equal(data, chunk.Data) {
			return nil, chunkError(chunk.Address, store.ErrCollision)
		}
	}
	return bodies, nil
}

// locate finds out whether the store has a good copy of b, and fails if it has
// other bytes at that address.
func (t tables) locate(tenant string, b *body) error {
	data, sequence, err := t.chunk(tenant, b.Address)
	b.sequence, b.held = sequence, err == nil
	switch {
	case errors.Is(err, store.ErrMissing), isLocalDamage(err):
		return nil
	case err == nil && !bytes.Equal(data, b.Data):
		return chunkError(b.Address, store.ErrCollision)
	}
	return err
}

// relocate brings b up to date in a write transaction. Since it was located,
// another commit may have taken its address, or a collection removed its copy.
func (t tables) relocate(tenant string, b *body) error {
	sequence, _, _ := t.sequence(tenant, b.Address)
	if sequence == b.sequence && (b.held || sequence == 0) {
		return nil
	}
	if err := t.locate(tenant, b); err != nil {
		return err
	}
	return b.encode()
}

// putChunk stores a new chunk or replaces a damaged one. A body that this leaves
// behind still counts as stored, until it is collected.
func (t tables) putChunk(tenant string, b body, n *counters) error {
	n.StoredBytes += int64(len(b.encoded))
	if err := t.addAddress(tenant, b, n); err != nil {
		return err
	}
	return t.bodies.put(bodyKey(tenant, uint64(n.sequence)), []byte{b.encoding}, b.encoded)
}

func chunkError(address store.Address, err error) error {
	return fmt.Errorf("chunk %016x: %w", address, err)
}
