package valkeystore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ibid/ibid/store"
)

// contents is a session at one moment, less the bytes of its chunks.
type contents struct {
	name                      string
	head, records, references map[string]string
	chunks                    []string
}

func (s *Store) contents(ctx context.Context, at session) (contents, error) {
	reply, err := s.runOne(ctx, unacknowledged, at.call(readScript))
	if err != nil {
		return contents{}, fmt.Errorf("read a session: %w", err)
	}
	c := contents{name: reply[0]}
	reply = reply[1:]
	for _, hash := range []*map[string]string{&c.head, &c.records, &c.references} {
		n, _ := strconv.Atoi(reply[0])
		*hash = pairsOf(reply[1 : 1+n])
		reply = reply[1+n:]
	}
	c.chunks = reply
	return c, nil
}

func pairsOf(list []string) map[string]string {
	pairs := make(map[string]string, len(list)/2)
	for pair := range slices.Chunk(list, 2) {
		pairs[pair[0]] = pair[1]
	}
	return pairs
}

// logs returns the digests of the session's contexts.
func (c contents) logs() (digests []string) {
	for field := range c.head {
		if log, ok := strings.CutPrefix(field, "@"); ok {
			digests = append(digests, log)
		}
	}
	return digests
}

func (c contents) log(log string) (store.Log, extent, error) {
	e, err := parseExtent(c.head["@"+log])
	if err != nil {
		return store.Log{}, e, err
	}
	l := store.Log{Context: c.head["="+log], Restart: int(e.restart - e.first)}
	if digest(l.Context) != log {
		return l, e, corrupt("a context's name is damaged")
	}
	valueAt := func(generation uint64) string { return c.records[recordField(log, generation)] }
	l.Records, err = e.decodeRecords(log, e.first, valueAt)
	return l, e, err
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, name store.Session) (store.Archive, error) {
	c, err := s.contents(ctx, s.session(name))
	if err != nil {
		return store.Archive{}, err
	}
	if len(c.head) == 0 {
		return store.Archive{}, fmt.Errorf("session %q: %w", name.ID, store.ErrMissing)
	}
	var archive store.Archive
	archive.Spent, err = strconv.ParseInt(cmp.Or(c.head["spent"], "0"), 10, 64)
	if err != nil {
		return store.Archive{}, corrupt("a session's total is unreadable")
	}
	for _, log := range c.logs() {
		l, _, err := c.log(log)
		if err != nil {
			return store.Archive{}, err
		}
		archive.Logs = append(archive.Logs, l)
	}
	slices.SortFunc(archive.Logs, func(a, b store.Log) int { return strings.Compare(a.Context, b.Context) })
	for _, id := range slices.Sorted(maps.Keys(c.references)) {
		r, err := decodeReference(name.Tenant, id, c.references[id])
		if err != nil {
			return store.Archive{}, err
		}
		archive.References = append(archive.References, r)
	}
	return archive, nil
}

// Forget implements store.Store. It removes the session's chunks at once too.
func (s *Store) Forget(ctx context.Context, name store.Session) error {
	at := s.session(name)
	reply, err := s.runOne(ctx, acknowledged, at.call(forgetScript))
	owners := pairsOf(reply)
	for id, stamp := range owners {
		owners[id] = at.digest + stamp
	}
	return errors.Join(err, s.release(ctx, s.tenant(name.Tenant), owners))
}
