package boltstore

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/ibid/ibid/store"
)

// References implements store.Store.
func (s *Store) References(ctx context.Context, tenant string, ids []string) (map[string]store.Reference, error) {
	refs := make(map[string]store.Reference, len(ids))
	err := s.view(ctx, func(t tables) error {
		for _, id := range ids {
			ref, found, err := t.reference(tenant, referenceKey(tenant, id))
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
	var older []store.Reference
	check := func(b *batch) error {
		older = nil
		for _, id := range ids {
			ref, found, err := b.reference(tenant, referenceKey(tenant, id))
			if err != nil {
				return err
			}
			if !found {
				continue
			}
			s.watch.used(tenant, ref)
			if ref.Used.Unix() < at.Unix() {
				older = append(older, ref)
			}
		}
		if len(older) == 0 {
			return errUnchanged
		}
		return nil
	}
	apply := func(b *batch) error {
		for _, ref := range older {
			ref.Used = at
			if err := b.putReference(ref); err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.share(ctx, &job{check: check, apply: apply}); !errors.Is(err, errUnchanged) {
		return err
	}
	return nil
}

// checkIDs lets a new reference have an id even beside a damaged entry: one that
// cannot be found under that id cannot be expanded either.
func (t tables) checkIDs(tenant string, refs []store.Reference) error {
	seen := make(map[string]bool, len(refs))
	for _, ref := range refs {
		if seen[ref.ID] || t.index.has(referenceKey(tenant, ref.ID)) {
			return store.ErrIDTaken
		}
		seen[ref.ID] = true
	}
	return nil
}

func (t tables) addReference(ref store.Reference) error {
	if err := t.index.put(linkKey(ref)); err != nil {
		return err
	}
	return t.putReference(ref)
}

func (t tables) putReference(ref store.Reference) error {
	value := encode(uint64(ref.Used.Unix()))
	fields := [][]byte{
		longName(ref.ID), []byte(ref.Key.Session.ID), []byte(ref.Key.Context), encodeAddresses(ref.Chunks),
	}
	for _, field := range fields {
		value = appendField(value, field)
	}
	return t.index.put(referenceKey(ref.Key.Session.Tenant, ref.ID), value, ref.Data)
}

func (t tables) reference(tenant string, key []byte) (ref store.Reference, found bool, err error) {
	value, found, err := t.index.get(key)
	if found {
		ref, err = decodeReference(tenant, key, value)
	}
	return ref, found && err == nil, err
}

// follow returns the session's reference that a link leads to, and its key. A
// link can outlive a damaged reference, whose id another session may then take.
func (t tables) follow(k sessionKeys, link []byte) (key []byte, ref store.Reference, found bool, err error) {
	key = append(indexPrefix(k.tenant, referenceKind), link[len(k.links()):]...)
	ref, found, err = t.reference(k.tenant, key)
	return key, ref, found && keysOf(ref.Key.Session) == k, err
}

func unsealReference(tenant string, key, sealed []byte) (store.Reference, error) {
	value, err := unseal(key, sealed)
	if err != nil {
		return store.Reference{}, err
	}
	return decodeReference(tenant, key, value)
}

func decodeReference(tenant string, key, value []byte) (store.Reference, error) {
	var used int64
	var longID, session, context, addresses []byte
	value, err := decode(value, &used)
	for _, field := range []*[]byte{&longID, &session, &context, &addresses} {
		if err == nil {
			*field, value, err = cutField(value)
		}
	}
	return store.Reference{
		ID:     readName(key[nameSize(key)+1:], longID),
		Key:    store.Key{Session: store.Session{Tenant: tenant, ID: string(session)}, Context: string(context)},
		Chunks: appendAddresses(nil, addresses),
		Data:   bytes.Clone(value),
		Used:   time.Unix(used, 0).UTC(),
	}, err
}
