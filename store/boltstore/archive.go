package boltstore

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/store"
)

// SpentOn implements store.Store.
func (s *Store) SpentOn(ctx context.Context, tenant, day string) (spent int64, err error) {
	err = s.transact(ctx, read, func(t tables) error {
		_, err := t.meta.getFixed(dayKey(tenant, day), &spent)
		return err
	})
	return spent, err
}

// Sessions implements store.Store.
func (s *Store) Sessions(ctx context.Context, tenant string) (ids []string, err error) {
	err = s.transact(ctx, read, func(t tables) error {
		prefix := appendName(nil, tenant)
		cursor := t.logs.bucket.Cursor()
		for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			_, rest := cutName(key[len(prefix):], nil)
			key, sealed := cursor.Seek(append(bytes.Clone(key[:len(key)-len(rest)]), 's'))
			value, err := unseal(key, sealed)
			if err != nil {
				return err
			}
			id, _ := cutName(key[len(prefix):], value[8:])
			ids = append(ids, id)
		}
		return nil
	})
	slices.Sort(ids)
	return ids, err
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, session store.Session) (archive store.Archive, err error) {
	err = s.transact(ctx, read, func(t tables) error {
		found, err := t.logs.getFixed(spentKey(session), &archive.Spent)
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("session %q: %w", session.ID, store.ErrMissing)
		}
		prefix := append(sessionPrefix(session), 'c')
		err = t.logs.each(prefix, func(key, value []byte) error {
			_, rest := cutName(key[len(prefix):], nil)
			log := logPrefix(key[:len(key)-len(rest)])
			if !bytes.Equal(key, log.headKey()) {
				return nil
			}
			h, err := t.head(log)
			if err != nil {
				return err
			}
			name, _ := cutName(key[len(prefix):], value[24:])
			records, err := t.records(log, 1, h.Generation)
			archive.Logs = append(archive.Logs, store.Log{Context: name, Records: records, Restart: int(h.Restart - 1)})
			return err
		})
		if err != nil {
			return err
		}
		prefix = append(appendName(nil, session.Tenant), 'r')
		return t.index.each(prefix, func(key, value []byte) error {
			id, _ := cutName(key[len(prefix):], nil)
			ref, _, err := decodeReference(session.Tenant, id, value)
			if ref.Key.Session == session {
				archive.References = append(archive.References, ref)
			}
			return err
		})
	})
	slices.SortFunc(archive.Logs, func(a, b store.Log) int { return strings.Compare(a.Context, b.Context) })
	slices.SortFunc(archive.References, func(a, b store.Reference) int { return strings.Compare(a.ID, b.ID) })
	return archive, err
}

// each visits the verified values whose keys have this prefix.
func (t table) each(prefix []byte, fn func(key, value []byte) error) error {
	cursor := t.bucket.Cursor()
	for key, sealed := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, sealed = cursor.Next() {
		value, err := unseal(key, sealed)
		if err != nil {
			return err
		}
		if err := fn(key, value); err != nil {
			return err
		}
	}
	return nil
}
