package valkeystore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

const (
	// settleTime is how long after a write a verdict may still change by time alone,
	// expiry aside. It is also how long a collection has a session to itself.
	settleTime = 15 * time.Minute
	// reprieve is how much longer a log is left once the judge has kept it past expiry.
	reprieve = 24 * time.Hour
	// sessionsAtOnce is how many a collection takes from a shard at a time.
	sessionsAtOnce = 32
)

type collection struct {
	*Store
	tenant string
	keys   tenantKeys
	policy store.Retention
	store.Collected
}

// Collect implements store.Store, but looks only at sessions that are due: every
// 15 minutes while one is being written, once when it has been quiet that long, and
// when policy.UsedAfter passes one of its references or its last write. Processes
// that collect at once share those sessions between them.
func (s *Store) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	c := &collection{Store: s, tenant: tenant, keys: s.tenant(tenant), policy: policy}
	err := c.run(ctx)
	return c.Collected, err
}

// run goes on past errors: one primary that is dead, or takes no writes, must not keep
// the others from being collected.
func (c *collection) run(ctx context.Context) error {
	due, days, findErr := c.findDue(ctx)
	daysErr := c.dropDays(ctx, days)
	var shardErr error
	rand.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
	for _, sh := range due {
		if err := c.collectShard(ctx, sh); err != nil {
			shardErr = err
		}
	}
	return errors.Join(findErr, daysErr, shardErr)
}

// findDue returns the shards that have sessions due, and each shard's days. After an
// error, it returns them for the primaries that answered.
func (c *collection) findDue(ctx context.Context) (due []shard, days map[shard][]string, err error) {
	type answers struct {
		unsettled, expired *redis.IntCmd
		days               *redis.StringSliceCmd
	}
	asked := map[shard]answers{}
	err = c.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i := range shardCount {
			sh := c.keys.shard(i)
			asked[sh] = answers{
				unsettled: pipe.ZCount(ctx, sh.unsettled(), "-inf", strconv.FormatInt(c.now().Unix(), 10)),
				expired:   pipe.ZCount(ctx, sh.oldest(), "-inf", c.expiredUpTo()),
				days:      pipe.HKeys(ctx, sh.days()),
			}
		}
	})
	if err != nil {
		err = fmt.Errorf("find what is due: %w", err)
	}
	days = map[shard][]string{}
	for sh, a := range asked {
		days[sh] = a.days.Val()
		if a.unsettled.Val()+a.expired.Val() > 0 {
			due = append(due, sh)
		}
	}
	return due, days, err
}

func (c *collection) expiredUpTo() string { return strconv.FormatInt(c.policy.UsedAfter.Unix()-1, 10) }

func (c *collection) dropDays(ctx context.Context, days map[shard][]string) error {
	dropped := map[string]bool{}
	err := c.pipelined(ctx, func(pipe redis.Pipeliner) {
		for sh, kept := range days {
			for _, day := range kept {
				if day < c.policy.DaysAfter {
					pipe.HDel(ctx, sh.days(), day)
					dropped[day] = true
				}
			}
		}
	})
	if err != nil {
		return fmt.Errorf("remove old totals: %w", err)
	}
	c.Days = int64(len(dropped))
	if c.Days > 0 {
		c.days.put(c.tenant, dayTotal{})
	}
	return nil
}

func (c *collection) collectShard(ctx context.Context, sh shard) error {
	for {
		now := c.now()
		taken, err := c.runOne(ctx, unacknowledged, call{takeScript, []string{sh.unsettled(), sh.oldest()},
			[]any{now.Unix(), c.expiredUpTo(), now.Add(settleTime).Unix(), sessionsAtOnce}})
		if err != nil {
			return fmt.Errorf("take what is due: %w", err)
		}
		for _, digest := range taken {
			if err := c.collectSession(ctx, session{sh, digest}); err != nil {
				return err
			}
		}
		if len(taken) < sessionsAtOnce {
			return nil
		}
	}
}

// A sweep is what one session loses, if it has not changed since it was read.
type sweep struct {
	store.Collected
	// extents holds each changed log's new extent, or nothing to remove it.
	extents map[string]string
	// owners holds the pointers of the references that go.
	owners map[string]string
	// needed holds the chunks that stay, and keptRecords the records.
	needed, keptRecords map[string]bool
	keepsAllChunks      bool
	// oldest is the time of what will expire first, or never if nothing stays.
	oldest int64
}

const never = math.MaxInt64

func (c *collection) collectSession(ctx context.Context, at session) error {
	found, err := c.contents(ctx, at)
	if err != nil {
		return err
	}
	w := &sweep{
		extents:     map[string]string{},
		owners:      map[string]string{},
		needed:      map[string]bool{},
		keptRecords: map[string]bool{},
		oldest:      never,
	}
	written, _ := strconv.ParseInt(found.head["written"], 10, 64)
	c.judgeLogs(found, written, w)
	c.judgeReferences(at, found, w)

	settled := !c.now().Before(time.Unix(written, 0).Add(settleTime))
	reply, err := c.runOne(ctx, unacknowledged, w.call(at, found, settled))
	if err != nil {
		return fmt.Errorf("collect a session: %w", err)
	}
	if reply[0] != "done" {
		return nil
	}
	chunks, _ := strconv.ParseInt(reply[1], 10, 64)
	size, _ := strconv.ParseInt(reply[2], 10, 64)
	if w.oldest == never && len(found.head) > 0 {
		c.Collected.Sessions++
	}
	c.Logs += w.Logs
	c.Records += w.Records
	c.Damaged += w.Damaged
	c.Collected.References += w.References
	c.Collected.Chunks += chunks
	c.StoredBytes += size
	return c.release(context.WithoutCancel(ctx), c.keys, w.owners)
}

func (c *collection) judgeLogs(found contents, written int64, w *sweep) {
	expires := written
	if written < c.policy.UsedAfter.Unix() {
		expires = c.policy.UsedAfter.Add(reprieve).Unix()
	}
	for _, log := range found.logs() {
		l, e, err := found.log(log)
		if err != nil {
			w.extents[log] = ""
			w.Damaged++
			continue
		}
		var verdict store.Verdict
		w.keepsAllChunks = c.policy.Judge == nil
		if c.policy.Judge != nil {
			key := store.Key{Session: store.Session{Tenant: c.tenant, ID: found.name}, Context: l.Context}
			verdict = c.policy.Judge(key, l)
		}
		w.need(verdict.Needed)
		drops := verdict.Drops(l)
		w.Records += int64(drops)
		if drops == len(l.Records) {
			w.extents[log] = ""
			w.Logs++
			continue
		}
		e.first += uint64(drops)
		if drops > 0 {
			w.extents[log] = fmt.Sprintf("%d %d %d %s", e.first, e.restart, e.Generation, stampText(e.Stamp))
		}
		for generation := e.first; generation <= e.Generation; generation++ {
			w.keptRecords[recordField(log, generation)] = true
		}
		w.oldest = expires
	}
}

func (c *collection) judgeReferences(at session, found contents, w *sweep) {
	for id, value := range found.references {
		r, err := decodeReference(c.tenant, id, value)
		switch {
		case err != nil:
			w.owners[id] = at.digest
			w.Damaged++
		case r.Used.Unix() < c.policy.UsedAfter.Unix():
			w.owners[id] = at.digest + stampOfReference(value)
			w.References++
		default:
			w.need(r.Chunks)
			w.oldest = min(w.oldest, r.Used.Unix())
		}
	}
}

func (w *sweep) need(addresses []store.Address) {
	for _, address := range addresses {
		w.needed[chunkField(address)] = true
	}
}

func (w *sweep) call(at session, found contents, settled bool) call {
	if w.oldest == never {
		return at.call(sweepScript, found.head["revision"], "", settled)
	}
	c := at.call(sweepScript, found.head["revision"], w.oldest, settled)
	for log, extent := range w.extents {
		c.args = append(c.args, "log", log+extent)
	}
	for field := range found.records {
		if !w.keptRecords[field] {
			c.args = append(c.args, "record", field)
		}
	}
	for id := range w.owners {
		c.args = append(c.args, "reference", id)
	}
	for _, field := range found.chunks {
		if !w.keepsAllChunks && !w.needed[field] {
			c.args = append(c.args, "chunk", field)
		}
	}
	return c
}
