package transfer

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// Options says how to import.
type Options struct {
	// Tenant, unless empty, leaves out the others.
	Tenant string
	// Restore is for a file that the agents may have outrun. It ends each log with a
	// loss, so that nothing refers to text that a context has dropped since.
	Restore bool
}

var errMovedOn = errors.New("the session has moved on")

// Import adds to the store what the file has and it lacks. Whatever goes wrong, the
// sessions that it counts as moved are whole.
func Import(ctx context.Context, into store.Store, from io.Reader, options Options) (outcome Outcome, err error) {
	r, err := newReader(from)
	if err != nil {
		return outcome, err
	}
	defer r.stream.Close()
	found := options.Tenant == ""
	wanted := func(tenant string) bool {
		found = found || tenant == options.Tenant
		return options.Tenant == "" || tenant == options.Tenant
	}
	for {
		e, err := r.read()
		switch {
		case err != nil:
		case e.Last && !found:
			err = fmt.Errorf("the file has no tenant %q", options.Tenant)
		case e.Days != nil && wanted(e.Days.Tenant):
			err = importDays(ctx, into, e.Days)
		case e.Session != nil && wanted(e.Session.Tenant):
			if options.Restore {
				e.Session.loseContexts()
			}
			err = importSession(ctx, into, e.Session, &outcome)
		}
		if err != nil || e.Last {
			return outcome, err
		}
	}
}

// importDays raises each total to the file's, so that doing it again adds nothing.
// Only a commit can raise a total, so it commits to a session of its own and then
// forgets that session, which leaves the total in place.
func importDays(ctx context.Context, into store.Store, totals *days) error {
	key := store.Key{Session: store.Session{Tenant: totals.Tenant, ID: "import-" + rand.Text()}}
	for day, want := range totals.Spent {
		spent, err := into.SpentOn(ctx, totals.Tenant, day)
		if err == nil && spent < want {
			_, err = into.Commit(ctx, store.Commit{Key: key, Day: day, Spent: want - spent})
			err = errors.Join(err, into.Forget(context.WithoutCancel(ctx), key.Session))
		}
		if err != nil {
			return fmt.Errorf("import day totals: %w", err)
		}
	}
	return nil
}

// loseContexts dates each loss as its log's last record, so that the log expires as it would have.
func (s *session) loseContexts() {
	for i, l := range s.Logs {
		last := &stored.Record{}
		if len(l.Records) == 0 || proto.Unmarshal(l.Records[len(l.Records)-1], last) != nil {
			continue
		}
		loss, _ := proto.Marshal(&stored.Record{ // its strings have just been read as valid
			UnixMillis: last.GetUnixMillis(), Host: last.GetHost(), WindowTokens: last.GetWindowTokens(),
			Changes: []*stored.Change{{Kind: &stored.Change_Lose{Lose: true}}},
		})
		s.Logs[i] = log{l.Context, append(l.Records, loss), len(l.Records)}
	}
}

func importSession(ctx context.Context, into store.Store, s *session, outcome *Outcome) error {
	held, err := into.Read(ctx, s.name())
	isNew := errors.Is(err, store.ErrMissing)
	if err != nil && !isNew {
		if errors.Is(err, store.ErrCorrupt) {
			outcome.note(s.name(), fmt.Errorf("not imported; forget the store's copy first: %w", err))
			return nil
		}
		return err
	}
	steps, err := plan(s, held)
	if err == nil {
		err = apply(ctx, into, steps, isNew)
	}
	if err == nil {
		err = renew(ctx, into, s, held)
	}
	switch {
	case errors.Is(err, errMovedOn):
		outcome.Kept++
	case errors.Is(err, store.ErrIDTaken), errors.Is(err, store.ErrCollision), errors.Is(err, store.ErrStale):
		outcome.note(s.name(), fmt.Errorf("not imported: %w", err))
	case err != nil:
		return fmt.Errorf("import session %q: %w", s.ID, err)
	case len(steps) == 0:
		outcome.Present++
	default:
		outcome.Moved++
	}
	return nil
}

// A step brings one context up to the file. Its text comes with its last record, so
// a log that a crash leaves half written offers none to refer to.
type step struct {
	log
	// held is how many of the records the store has, and tail how many since its restart.
	held, tail int
	last       store.Commit
	// temporary means that the log has expired, and is written only to carry references.
	temporary bool
}

// plan accepts a store that has none of the session, or the beginning of its logs:
// what an earlier export or an interrupted import left.
func plan(s *session, held store.Archive) ([]*step, error) {
	steps := map[string]*step{}
	for _, l := range s.Logs {
		steps[l.Context] = &step{log: l}
	}
	for _, l := range held.Logs {
		next := steps[l.Context]
		if next == nil || !beginsWith(next.Records, l.Records) {
			return nil, errMovedOn
		}
		next.held, next.tail = len(l.Records), len(l.Records)-l.Restart
	}
	heldIDs := map[string]bool{}
	for _, r := range held.References {
		heldIDs[r.ID] = true
	}
	for _, r := range s.References {
		if heldIDs[r.ID] {
			delete(heldIDs, r.ID)
			continue
		}
		if steps[r.Context] == nil {
			steps[r.Context] = &step{log: log{Context: r.Context, Records: [][]byte{nil}}, temporary: true}
		}
		last := &steps[r.Context].last
		last.References = append(last.References, store.Reference{
			ID: r.ID, Chunks: convert[store.Address](r.Chunks), Data: r.Data, Used: time.Unix(r.UsedUnix, 0),
		})
	}
	if len(heldIDs) > 0 && len(held.Logs) == 0 && len(s.Logs) > 0 {
		// Its logs have expired since they made references that the file does not know.
		return nil, errMovedOn
	}

	texts := map[store.Address]store.Chunk{}
	for _, data := range s.Chunks {
		chunk := store.NewChunk(data)
		texts[chunk.Address] = chunk
	}
	var due []*step
	for _, context := range slices.Sorted(maps.Keys(steps)) {
		if next := steps[context]; next.held < len(next.Records) {
			next.last.Key = store.Key{Session: s.name(), Context: context}
			next.addChunks(texts)
			due = append(due, next)
		}
	}
	if len(due) > 0 {
		due[len(due)-1].last.Spent = s.Spent - held.Spent
	}
	return due, nil
}

func beginsWith(records, prefix [][]byte) bool {
	return len(prefix) <= len(records) && slices.EqualFunc(prefix, records[:len(prefix)], bytes.Equal)
}

func (s *step) addChunks(texts map[store.Address]store.Chunk) {
	addresses := chunksNamedBy(s.Records)
	for _, r := range s.last.References {
		addresses = append(addresses, r.Chunks...)
	}
	slices.Sort(addresses)
	for _, address := range slices.Compact(addresses) {
		if chunk, ok := texts[address]; ok {
			s.last.Chunks = append(s.last.Chunks, chunk)
		}
	}
}

// apply takes back what it can after a failure: the session if it made it, or else
// the log that it left half written, since an empty context is always safe to assume.
func apply(ctx context.Context, into store.Store, steps []*step, isNew bool) error {
	for _, next := range steps {
		wrote, err := next.write(ctx, into)
		if err == nil {
			continue
		}
		ctx := context.WithoutCancel(ctx)
		// After ErrStale an agent is using the session, and may have markers in it.
		if isNew && !errors.Is(err, store.ErrStale) {
			return errors.Join(err, into.Forget(ctx, next.last.Key.Session))
		} else if wrote {
			return errors.Join(err, into.Reset(ctx, next.last.Key))
		}
		return err
	}
	return nil
}

func (s *step) write(ctx context.Context, into store.Store) (wrote bool, err error) {
	var version store.Version
	if s.held > 0 {
		tail, err := into.Load(ctx, s.last.Key, version)
		if err != nil {
			return false, err
		}
		if !slices.EqualFunc(tail.Records, s.Records[s.held-s.tail:s.held], bytes.Equal) {
			return false, store.ErrStale
		}
		version = tail.Version
	}
	for i := s.held; i < len(s.Records); i++ {
		c := store.Commit{Key: s.last.Key}
		if i == len(s.Records)-1 {
			c = s.last
		}
		c.After, c.Record, c.Restart = version, s.Records[i], i == s.Restart
		version, err = into.Commit(ctx, c)
		if err != nil {
			return i > s.held, err
		}
	}
	if s.temporary {
		return true, into.Reset(ctx, s.last.Key)
	}
	return true, nil
}

// renew gives references that the store already had the file's later times.
func renew(ctx context.Context, into store.Store, s *session, held store.Archive) error {
	used, byTime := map[string]int64{}, map[int64][]string{}
	for _, r := range held.References {
		used[r.ID] = r.Used.Unix()
	}
	for _, r := range s.References {
		if before, ok := used[r.ID]; ok && before < r.UsedUnix {
			byTime[r.UsedUnix] = append(byTime[r.UsedUnix], r.ID)
		}
	}
	for at, ids := range byTime {
		if err := into.Touch(ctx, s.Tenant, ids, time.Unix(at, 0)); err != nil {
			return err
		}
	}
	return nil
}
