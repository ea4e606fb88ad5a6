package boltstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/store"
)

// Sessions implements store.Store.
func (s *Store) Sessions(ctx context.Context, tenant string) (ids []string, err error) {
	err = s.view(ctx, func(t tables) error {
		names, err := t.logs.names(tenantPrefix(tenant))
		for _, name := range names {
			if id, ok := t.sessionID(sessionKeys{tenant, name}); ok {
				ids = append(ids, id)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	return ids, nil
}

// sessionID recovers a session's id. An id too long for a key is read from the
// session's entry or, if that is damaged, from one of its references. It fails if neither has it.
func (t tables) sessionID(k sessionKeys) (id string, ok bool) {
	value, _, _ := t.logs.peek(k.spent())
	long, _ := decode(value, new(int64))
	id = readName([]byte(k.name), long)
	if string(appendName(nil, id)) == k.name {
		return id, true
	}
	_ = t.index.each(k.links(), func(link, _ []byte) error {
		if _, ref, found, _ := t.follow(k, link); found {
			id, ok = ref.Key.Session.ID, true
		}
		return nil
	})
	return id, ok
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, session store.Session) (archive store.Archive, err error) {
	err = s.view(ctx, func(t tables) (err error) {
		archive, err = t.archive(keysOf(session))
		return err
	})
	if err != nil {
		return store.Archive{}, fmt.Errorf("session %q: %w", session.ID, err)
	}
	slices.SortFunc(archive.Logs, func(a, b store.Log) int { return strings.Compare(a.Context, b.Context) })
	slices.SortFunc(archive.References, func(a, b store.Reference) int { return strings.Compare(a.ID, b.ID) })
	return archive, nil
}

func (t tables) archive(k sessionKeys) (archive store.Archive, err error) {
	logs, err := t.logsOf(k)
	if err != nil {
		return archive, err
	}
	spent, found, err := t.spent(k)
	switch {
	case err != nil:
		return archive, err
	case !found && len(logs) > 0:
		return archive, corrupt("a log has no session")
	case !found:
		return archive, store.ErrMissing
	}
	archive.Spent = spent
	for _, log := range logs {
		h, name, err := t.namedHead(k, log)
		if err != nil {
			return archive, err
		}
		l, err := t.export(log, h, name, h.first)
		if err != nil {
			return archive, err
		}
		archive.Logs = append(archive.Logs, l)
	}
	err = t.index.each(k.links(), func(link, _ []byte) error {
		_, ref, found, err := t.follow(k, link)
		if found {
			archive.References = append(archive.References, ref)
		}
		return err
	})
	return archive, err
}

func (t tables) logsOf(k sessionKeys) ([]logPrefix, error) {
	names, err := t.logs.names(k.logs())
	logs := make([]logPrefix, len(names))
	for i, name := range names {
		logs[i] = append(k.logs(), name...)
	}
	return logs, err
}

func (t tables) namedHead(k sessionKeys, log logPrefix) (h head, context string, err error) {
	h, long, err := t.head(log)
	return h, readName(log[len(k.logs()):], long), err
}

// export copies a log from generation first, which must not follow its restart.
func (t tables) export(log logPrefix, h head, context string, first uint64) (store.Log, error) {
	records, err := t.records(log, first, h.generation)
	return store.Log{Context: context, Records: records, Restart: int(h.restart - first)}, err
}

// Forget implements store.Store. The file's free pages hold what was removed
// until they are used again, or until Compact.
func (s *Store) Forget(ctx context.Context, session store.Session) error {
	k := keysOf(session)
	return s.update(ctx, func(t tables) error {
		return t.count(k.tenant, func(n *counters) error {
			links, err := t.index.keys(k.links())
			if err != nil {
				return err
			}
			for _, link := range links {
				if key, _, found, err := t.follow(k, link); found || err != nil && t.index.has(key) {
					links = append(links, key)
					n.References--
				}
			}
			if t.logs.has(k.spent()) {
				n.Sessions--
			}
			if err := t.index.delete(append(links, k.inherited())...); err != nil {
				return err
			}
			return t.logs.deleteAll(k.prefix())
		})
	})
}
