package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// daysBack reaches past the oldest day total that a store keeps.
const daysBack = 32

// Selection says what to export. The zero value is everything.
type Selection struct {
	// Tenant, unless empty, leaves out the others.
	Tenant string
	// Sessions, unless empty, leaves out the others and the day totals.
	Sessions []string
}

// Outcome counts sessions.
type Outcome struct {
	// Moved were exported or imported.
	Moved int
	// Present were in the store already.
	Present int
	// Kept were left as they are, because the store's copy has changed since the export.
	Kept int
	// Problems has one entry for each session that was left out or lacks something.
	Problems []error
}

func (o *Outcome) note(name store.Session, err error) {
	o.Problems = append(o.Problems, fmt.Errorf("session %q of tenant %q: %w", name.ID, name.Tenant, err))
}

// Export writes each selected session as it is at one moment. It goes on past damage.
func Export(ctx context.Context, from store.Store, to io.Writer, selection Selection) (outcome Outcome, err error) {
	tenants := []string{selection.Tenant}
	all, err := from.Tenants(ctx)
	switch {
	case err != nil:
		return outcome, err
	case selection.Tenant == "":
		tenants = all
	case !slices.Contains(all, selection.Tenant):
		return outcome, fmt.Errorf("the store has no tenant %q", selection.Tenant)
	}
	named, err := locate(ctx, from, tenants, selection.Sessions)
	if err != nil {
		return outcome, err
	}
	w, err := newWriter(to)
	if err != nil {
		return outcome, err
	}
	for _, tenant := range tenants {
		ids := named[tenant]
		if len(selection.Sessions) == 0 {
			ids, err = from.Sessions(ctx, tenant)
			if err == nil {
				err = exportDays(ctx, from, w, tenant)
			}
		}
		for i := 0; i < len(ids) && err == nil; i++ {
			err = exportSession(ctx, from, w, store.Session{Tenant: tenant, ID: ids[i]}, &outcome)
		}
		if err != nil {
			return outcome, err
		}
	}
	return outcome, w.close()
}

// locate returns the ids that each tenant has, so that a mistyped one fails at once.
func locate(ctx context.Context, from store.Store, tenants, ids []string) (map[string][]string, error) {
	named := map[string][]string{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		found := false
		for _, tenant := range tenants {
			if _, err := from.Read(ctx, store.Session{Tenant: tenant, ID: id}); err == nil || errors.Is(err, store.ErrCorrupt) {
				named[tenant] = append(named[tenant], id)
				found = true
			} else if !errors.Is(err, store.ErrMissing) {
				return nil, err
			}
		}
		if !found {
			return nil, fmt.Errorf("there is no session %q; ibid report lists them", id)
		}
	}
	return named, nil
}

func exportDays(ctx context.Context, from store.Store, w writer, tenant string) error {
	totals := &days{Tenant: tenant, Spent: map[string]int64{}}
	if totaler, ok := from.(store.Totaler); ok {
		all, err := totaler.AllTotals(ctx, tenant)
		if err != nil {
			return err
		}
		maps.Copy(totals.Spent, all)
		maps.DeleteFunc(totals.Spent, func(_ string, amount int64) bool { return amount == 0 })
		return w.write(entry{Days: totals})
	}
	// The service may be in another time zone, where it is tomorrow.
	for back := -1; back <= daysBack; back++ {
		day := budget.DayOf(time.Now().AddDate(0, 0, -back))
		spent, err := from.SpentOn(ctx, tenant, day)
		if err != nil {
			return err
		}
		if spent != 0 {
			totals.Spent[day] = spent
		}
	}
	return w.write(entry{Days: totals})
}

func exportSession(ctx context.Context, from store.Store, w writer, name store.Session, outcome *Outcome) error {
	archive, err := from.Read(ctx, name)
	switch {
	case errors.Is(err, store.ErrMissing): // it has gone since it was listed
		return nil
	case errors.Is(err, store.ErrCorrupt):
		outcome.note(name, fmt.Errorf("left out: %w", err))
		return nil
	case err != nil:
		return err
	}
	s := &session{Tenant: name.Tenant, ID: name.ID, Spent: archive.Spent}
	var addresses []store.Address
	for _, l := range archive.Logs {
		s.Logs = append(s.Logs, log{l.Context, l.Records, l.Restart})
		addresses = append(addresses, chunksNamedBy(l.Records)...)
	}
	for _, r := range archive.References {
		s.References = append(s.References, reference{r.ID, r.Key.Context, convert[uint64](r.Chunks), r.Data, r.Used.Unix()})
		addresses = append(addresses, r.Chunks...)
	}
	slices.Sort(addresses)
	damaged, err := s.readChunks(ctx, from, slices.Compact(addresses))
	if err != nil {
		return err
	}
	if damaged > 0 {
		outcome.note(name, fmt.Errorf("%d of its chunks left out: %w", damaged, store.ErrCorrupt))
	}
	outcome.Moved++
	return w.write(entry{Session: s})
}

// readChunks halves a request that fails, to find the chunks that are still there.
func (s *session) readChunks(
	ctx context.Context, from store.Store, addresses []store.Address,
) (damaged int, err error) {
	chunks, err := from.Chunks(ctx, s.name(), addresses)
	switch {
	case !errors.Is(err, store.ErrMissing) && !errors.Is(err, store.ErrCorrupt):
		s.Chunks = append(s.Chunks, chunks...)
		return 0, err
	case len(addresses) > 1:
		damaged, err = s.readChunks(ctx, from, addresses[:len(addresses)/2])
		if err != nil {
			return 0, err
		}
		more, err := s.readChunks(ctx, from, addresses[len(addresses)/2:])
		return damaged + more, err
	case errors.Is(err, store.ErrCorrupt):
		return 1, nil
	}
	return 0, nil
}

func (s *session) name() store.Session { return store.Session{Tenant: s.Tenant, ID: s.ID} }

// chunksNamedBy finds items wherever a record has them. One that cannot be read names none.
func chunksNamedBy(records [][]byte) (addresses []store.Address) {
	for _, data := range records {
		record := &stored.Record{}
		if proto.Unmarshal(data, record) != nil {
			continue
		}
		_ = protorange.Range(record.ProtoReflect(), func(path protopath.Values) error { // only the visitor can fail
			if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
				if item, ok := message.Interface().(*stored.Item); ok {
					addresses = append(addresses, convert[store.Address](item.GetChunks())...)
				}
			}
			return nil
		})
	}
	return addresses
}

func convert[To, From ~uint64](from []From) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = To(value)
	}
	return to
}
