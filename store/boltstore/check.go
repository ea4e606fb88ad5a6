package boltstore

import (
	"fmt"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

// Check verifies a store that no process has open: its pages, every checksum,
// every log and chunk, and that every reference has its chunks. It fails as Open
// does, with the first fault that it finds, and neither creates nor changes a file.
func Check(path string) error {
	err := probe(path, math.MaxInt64, func(tx *bolt.Tx) error {
		// The checker runs until its channel is drained.
		var first error
		for err := range tx.Check() {
			if first == nil {
				first = broken("%v", err)
			}
		}
		if first != nil {
			return first
		}
		t, err := openTables(tx, nil)
		if err != nil {
			return err
		}
		return t.verify()
	})
	if err != nil {
		return fmt.Errorf("check store %s: %w", path, err)
	}
	return nil
}

func (t tables) verify() error {
	for _, name := range buckets {
		err := t.named(name).each(nil, func(key, sealed []byte) error {
			_, err := unseal(key, sealed)
			return err
		})
		if err != nil {
			return fmt.Errorf("in %s: %w", name, err)
		}
	}
	tenants, err := t.tenants()
	for _, tenant := range tenants {
		for _, verify := range []func(string) error{t.verifyChunks, t.verifyReferences, t.verifySessions} {
			if err := verify(tenant); err != nil {
				return err
			}
		}
	}
	return err
}

func (t tables) verifyChunks(tenant string) error {
	n, err := t.counters(tenant)
	if err != nil {
		return err
	}
	addresses := appendAddresses(nil, []byte(n.recent))
	err = t.index.each(indexPrefix(tenant, addressKind), func(key, _ []byte) error {
		addresses = append(addresses, store.Address(lastNumber(key)))
		return nil
	})
	for _, address := range addresses {
		if _, _, err := t.chunk(tenant, address); err != nil {
			return chunkError(address, err)
		}
	}
	return err
}

func (t tables) verifyReferences(tenant string) error {
	return t.index.each(indexPrefix(tenant, referenceKind), func(key, sealed []byte) error {
		ref, err := unsealReference(tenant, key, sealed)
		if err != nil {
			return err
		}
		if !t.index.has(linkKey(ref)) || !t.logs.has(keysOf(ref.Key.Session).spent()) {
			return corrupt("a reference has lost its session")
		}
		for _, address := range ref.Chunks {
			if !t.hasChunk(tenant, address) {
				return corrupt("a reference lacks chunk %016x", address)
			}
		}
		return nil
	})
}

func (t tables) verifySessions(tenant string) error {
	names, err := t.logs.names(tenantPrefix(tenant))
	for _, name := range names {
		if _, err := t.archive(sessionKeys{tenant, name}); err != nil {
			return err
		}
	}
	return err
}
