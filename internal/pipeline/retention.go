package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

const (
	// keepFor is how long a marker outlives its last use, and a context its last record.
	keepFor = 30*24*time.Hour + touchInterval
	// pendingFor is how long the text of a reply that later ones have overtaken is kept.
	// A turn's last replies are confirmed only by the next turn, however late that is.
	pendingFor = 10 * time.Minute
)

// Collect removes a tenant's text that is neither a source nor needed by a marker,
// and markers, records and totals that have expired.
func (p *Pipeline) Collect(ctx context.Context, tenant string) (store.Collected, error) {
	now, horizon := p.now(), p.config().HorizonTokens
	collected, err := p.store.Collect(ctx, tenant, store.Retention{
		UsedAfter: now.Add(-keepFor), DaysAfter: budget.DayOf(now.Add(-keepFor)),
		Judge: func(_ store.Key, log store.Log) store.Verdict { return judge(log, now, horizon) },
	})
	if err != nil {
		return collected, fmt.Errorf("collect: %w", err)
	}
	return collected, nil
}

// judge says which of a log's records have expired, and which chunks it still needs.
func judge(log store.Log, now time.Time, horizon uint32) (verdict store.Verdict) {
	var held ledger.Ledger
	for i, data := range log.Records {
		if i > verdict.DropRecords && i < log.Restart {
			continue
		}
		record := &stored.Record{}
		if proto.Unmarshal(data, record) != nil {
			return store.Verdict{DropRecords: len(log.Records)}
		}
		if i == verdict.DropRecords && now.Sub(time.UnixMilli(record.GetUnixMillis())) > keepFor {
			verdict.DropRecords++
		}
		if i >= log.Restart {
			held.ApplyRecord(record)
			horizon = cmp.Or(record.GetHorizonTokens(), horizon)
		}
	}
	if verdict.DropRecords == len(log.Records) {
		return verdict
	}
	// What remains must begin where a reader can begin.
	if verdict.DropRecords < log.Restart {
		verdict.DropRecords = lastRestartBy(log, verdict.DropRecords)
	}
	verdict.Needed = neededChunks(&held, now, int64(horizon))
	return verdict
}

// neededChunks returns those of the items that are sources or may yet become one, and of
// those that a whole request may have to send again.
func neededChunks(l *ledger.Ledger, now time.Time, horizon int64) (needed []store.Address) {
	isOverdue := func(item *ledger.Item) bool { return now.Sub(item.Added()) > pendingFor }
	waiting := slices.DeleteFunc(slices.Clone(l.Pending()), isOverdue)
	for _, item := range slices.Concat(l.Within(horizon), l.OnTheirWay(), waiting) {
		if !item.Pruned {
			needed = append(needed, addresses(item.Item)...)
		}
	}
	for _, item := range l.Placed() {
		if len(rewrittenSizes(item)) > 0 {
			needed = append(needed, addresses(item)...)
		}
	}
	return needed
}

// lastRestartBy returns the last record up to this index that needs no earlier one.
func lastRestartBy(log store.Log, at int) int {
	for ; at > 0; at-- {
		record := &stored.Record{}
		if proto.Unmarshal(log.Records[at], record) == nil &&
			(record.GetSnapshot() != nil || slices.ContainsFunc(record.GetChanges(), (*stored.Change).GetLose)) {
			break
		}
	}
	return at
}

// Forget removes sessions, or all of a tenant's if none is named, with their text.
// It returns how many there were.
func (p *Pipeline) Forget(ctx context.Context, tenant string, sessions []string) (int, error) {
	// A probe's text is made up, and can wait for the next collection.
	canWait := probe.Only(sessions)
	if len(sessions) == 0 {
		var err error
		sessions, err = p.store.Sessions(ctx, tenant)
		if err != nil {
			return 0, fmt.Errorf("list sessions: %w", err)
		}
	} else if err := p.checkKnown(ctx, tenant, sessions); err != nil {
		return 0, err
	}
	forgotten := map[store.Session]bool{}
	for _, id := range sessions {
		session := store.Session{Tenant: tenant, ID: id}
		if err := p.store.Forget(ctx, session); err != nil {
			return len(forgotten), fmt.Errorf("forget a session: %w", err)
		}
		forgotten[session] = true
	}
	for _, key := range p.contexts.Keys() {
		if forgotten[key.Session] {
			p.contexts.Remove(key)
		}
	}
	if canWait {
		return len(forgotten), nil
	}
	_, err := p.Collect(ctx, tenant)
	return len(forgotten), err
}

// checkKnown keeps a mistyped id from passing for a removal.
func (p *Pipeline) checkKnown(ctx context.Context, tenant string, sessions []string) error {
	for _, id := range sessions {
		if _, err := p.store.Read(ctx, store.Session{Tenant: tenant, ID: id}); errors.Is(err, store.ErrMissing) {
			return fmt.Errorf("%w: there is no session %q, so nothing was removed; ibid report lists them", ErrInvalid, id)
		}
	}
	return nil
}
