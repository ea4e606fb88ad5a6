package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// maxAttempts bounds the retries when another process writes the same context.
const maxAttempts = 8

// header names a context, and has the settings that each of its records notes.
type header struct {
	key     store.Key
	horizon int64
	host    string
	project string
	window  uint32
	// usage is set if the transaction only records what a provider billed.
	usage *stored.Usage
	// holdout is nil unless one is set.
	holdout *stored.Holdout
}

// txn is one transaction on a context. It changes the cache as it goes and ends in at
// most one commit. It knows nothing of stages or evidence.
type txn struct {
	header
	*cache
	store store.Store
	now   time.Time
	// followsAbandoned means that the caller of the transaction before this one gave up on it.
	followsAbandoned bool
	// textRefused says why the store refused an earlier attempt's text. Items are then
	// counted, and not stored.
	textRefused stored.Reason

	// spentBefore is the session's total as it was loaded.
	spentBefore int64
	changes     []*stored.Change
	departure   *stored.Departure
	commit      store.Commit
}

// transact runs work on an up-to-date context and commits what it changed. Work
// may run more than once.
func (p *Pipeline) transact(ctx context.Context, h header, work func(*txn) error) error {
	open := p.open(h.key)
	select {
	case open.lock <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		if h.usage == nil {
			open.abandoned = ctx.Err() != nil
		}
		<-open.lock
	}()

	textRefused := stored.NoReason
	for attempt := 1; ; attempt++ {
		t := &txn{
			header: h, cache: &open.cache, store: p.store, now: p.now(),
			followsAbandoned: open.abandoned, textRefused: textRefused,
		}
		err := t.attempt(ctx, work)
		switch {
		case attempt == maxAttempts:
			return err
		case errors.Is(err, store.ErrCollision):
			textRefused = stored.HashCollision
		case errors.Is(err, store.ErrFull) && textRefused == stored.NoReason:
			textRefused = stored.StoreFull
		case errors.Is(err, store.ErrStale), errors.Is(err, store.ErrIDTaken):
		default:
			return err
		}
	}
}

// attempt leaves no cache behind that is ahead of the store.
func (t *txn) attempt(ctx context.Context, work func(*txn) error) error {
	panicked := true
	defer func() {
		if panicked {
			*t.cache = cache{}
		}
	}()
	err := t.run(ctx, work)
	if err != nil {
		t.rewind()
	}
	panicked = false
	return err
}

func (t *txn) run(ctx context.Context, work func(*txn) error) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	if err := work(t); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.save(ctx)
}

func (t *txn) load(ctx context.Context) error {
	err := t.catchUp(ctx)
	if !errors.Is(err, store.ErrCorrupt) {
		return err
	}
	// An empty context is always safe to assume.
	slog.Warn("a context's log was damaged, and starts again", "error", err)
	*t.cache = cache{}
	if err := t.store.Reset(ctx, t.key); err != nil {
		return err
	}
	return t.catchUp(ctx)
}

func (t *txn) catchUp(ctx context.Context) error {
	tail, err := t.store.Load(ctx, t.key, t.version)
	if err != nil {
		return fmt.Errorf("load the context: %w", err)
	}
	if tail.Whole {
		t.rewind()
	}
	for _, data := range tail.Records {
		var record stored.Record
		if err := proto.Unmarshal(data, &record); err != nil {
			return fmt.Errorf("read a record: %w: %w", store.ErrCorrupt, err)
		}
		t.ledger.ApplyRecord(&record)
		t.prepaid.follow(record.GetChanges()...)
		t.receipts.follow(&record)
	}
	if tail.Whole {
		t.adoptIndex()
	}
	t.version = tail.Version
	t.spentBefore = tail.Spent
	return nil
}

// apply makes a change to the ledger, and adds it to the record.
func (t *txn) apply(change *stored.Change) {
	t.changes = append(t.changes, change)
	t.ledger.Apply(change, t.now)
	t.prepaid.follow(change)
}

// spend adds tokens, or takes them back, in the session's and the day's totals.
func (t *txn) spend(tokens int64) { t.commit.Spent += tokens }

// keep adds text to the commit and returns its chunks.
func (t *txn) keep(text string) []store.Chunk {
	first := len(t.commit.Chunks)
	for _, piece := range dedup.Split(text) {
		t.commit.Chunks = append(t.commit.Chunks, store.NewChunk([]byte(piece)))
	}
	return t.commit.Chunks[first:]
}

// keepItem adds an item's text to the commit. delivered is that text as a source.
func (t *txn) keepItem(item *stored.Item, text, delivered string) []store.Chunk {
	if t.textRefused != stored.NoReason {
		return nil
	}
	chunks := t.keep(text)
	item.Chunks = addressesOf[uint64](chunks)
	if int64(item.Tokens) <= t.horizon {
		t.sources.remember(item, delivered)
	}
	return chunks
}

func (t *txn) save(ctx context.Context) error {
	if len(t.changes) == 0 && t.usage == nil && t.departure == nil {
		return nil
	}
	record := &stored.Record{
		UnixMillis: t.now.UnixMilli(), Changes: t.changes, Usage: t.usage, Departure: t.departure,
		HorizonTokens: uint32(t.horizon), Host: shortID(t.host), WindowTokens: t.window,
	}
	t.ledger.NoteRequest(record)
	if t.ledger.SnapshotIsDue() {
		record.Snapshot = t.ledger.TakeSnapshot()
		t.commit.Restart = true
	}
	if t.commit.Restart {
		record.UsageReceipts = t.receipts
	}
	if t.version.Generation == 0 || t.commit.Restart || t.usage != nil {
		record.Project, record.Holdout = t.project, t.holdout
	}
	data, err := proto.Marshal(record)
	if err != nil {
		return fmt.Errorf("write a record: %w", err)
	}
	t.commit.Key, t.commit.After, t.commit.Record = t.key, t.version, data
	// No model reads a probe, so it spends nothing of the day's budget.
	if !probe.Is(t.key.Session.ID) {
		t.commit.Day = budget.DayOf(t.now)
	}
	t.version, err = t.store.Commit(ctx, t.commit)
	if err != nil {
		return fmt.Errorf("record the change: %w", err)
	}
	return nil
}

func addressesOf[A ~uint64](chunks []store.Chunk) []A {
	addresses := make([]A, len(chunks))
	for i, chunk := range chunks {
		addresses[i] = A(chunk.Address)
	}
	return addresses
}
