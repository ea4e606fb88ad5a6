package boltstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/ibid/ibid/store"
)

const (
	usedSize    = 8
	addressSize = 8
)

// errUnchanged rolls back a transaction that has nothing worth a sync.
var errUnchanged = errors.New("nothing to write")

// References implements store.Store.
func (s *Store) References(ctx context.Context, tenant string, ids []string) (map[string]store.Reference, error) {
	refs := make(map[string]store.Reference, len(ids))
	err := s.transact(ctx, read, func(t tables) error {
		for _, id := range ids {
			ref, found, err := t.reference(tenant, id)
			if err != nil {
				return err
			}
			if found {
				refs[id] = ref
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return refs, nil
}

// Touch implements store.Store.
func (s *Store) Touch(ctx context.Context, tenant string, ids []string, at time.Time) error {
	err := s.transact(ctx, write, func(t tables) error {
		outcome := errUnchanged
		for _, id := range ids {
			ref, found, err := t.reference(tenant, id)
			if err != nil {
				return err
			}
			if !found || ref.Used.Unix() >= at.Unix() {
				continue
			}
			ref.Used = at
			if err := t.putReference(ref); err != nil {
				return err
			}
			outcome = nil
		}
		return outcome
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

func (t tables) addReference(ref store.Reference) error {
	_, taken, err := t.index.get(referenceKey(ref.Key.Session.Tenant, ref.ID))
	if err != nil {
		return err
	}
	if taken {
		return store.ErrIDTaken
	}
	return t.putReference(ref)
}

func (t tables) putReference(ref store.Reference) error {
	var addresses []byte
	for _, address := range ref.Chunks {
		addresses = binary.BigEndian.AppendUint64(addresses, uint64(address))
	}
	value := binary.BigEndian.AppendUint64(nil, uint64(ref.Used.Unix()))
	for _, field := range [][]byte{longName(ref.ID), []byte(ref.Key.Session.ID), []byte(ref.Key.Context), addresses} {
		value = append(binary.AppendUvarint(value, uint64(len(field))), field...)
	}
	return t.index.put(referenceKey(ref.Key.Session.Tenant, ref.ID), value, ref.Data)
}

func (t tables) reference(tenant, id string) (ref store.Reference, found bool, err error) {
	value, found, err := t.index.get(referenceKey(tenant, id))
	if !found {
		return ref, false, err
	}
	return decodeReference(tenant, id, value)
}

func decodeReference(tenant, id string, value []byte) (ref store.Reference, found bool, err error) {
	if len(value) < usedSize {
		return ref, false, corrupt("a reference is cut short")
	}
	used, rest := int64(binary.BigEndian.Uint64(value)), value[usedSize:]
	var fields [4][]byte
	for i := range fields {
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest)-n) {
			return ref, false, corrupt("a reference is cut short")
		}
		fields[i], rest = rest[n:][:size], rest[n:][size:]
	}
	if len(fields[0]) > 0 {
		id = string(fields[0])
	}
	ref = store.Reference{
		ID:   id,
		Key:  store.Key{Session: store.Session{Tenant: tenant, ID: string(fields[1])}, Context: string(fields[2])},
		Data: bytes.Clone(rest),
		Used: time.Unix(used, 0).UTC(),
	}
	for addresses := fields[3]; len(addresses) >= addressSize; addresses = addresses[addressSize:] {
		ref.Chunks = append(ref.Chunks, store.Address(binary.BigEndian.Uint64(addresses)))
	}
	return ref, true, nil
}
