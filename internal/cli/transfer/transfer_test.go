package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/boltstore"
	"github.com/ibid/ibid/store/memstore"
)

var today = budget.DayOf(time.Now())

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keyOf(tenant, session, context string) store.Key {
	return store.Key{Session: store.Session{Tenant: tenant, ID: session}, Context: context}
}

func chunkOf(role, id string) store.Chunk { return store.NewChunk([]byte(role + " \xff" + id)) }

// write appends a record that names three chunks, one of them collected, and a
// reference that names a fourth.
func write(t *testing.T, s store.Store, key store.Key, id string, restart bool) {
	t.Helper()
	item := func(role string) *stored.Item {
		return &stored.Item{Chunks: []uint64{uint64(chunkOf(role, id).Address)}}
	}
	record, err := proto.Marshal(&stored.Record{
		Changes:  []*stored.Change{{Kind: &stored.Change_Add{Add: item("added")}}},
		Snapshot: &stored.Snapshot{Held: []*stored.Item{item("held"), item("collected")}},
	})
	must(t, err)
	tail, err := s.Load(t.Context(), key, store.Version{})
	must(t, err)
	noise := make([]byte, 40<<10) // so that sessions are in different blocks of the stream
	_, _ = rand.NewChaCha8([32]byte([]byte(fmt.Sprintf("%32s", id)))).Read(noise)
	_, err = s.Commit(t.Context(), store.Commit{
		Key: key, After: tail.Version, Record: record, Restart: restart, Spent: 10, Day: today,
		Chunks:     []store.Chunk{chunkOf("added", id), chunkOf("held", id), chunkOf("referred", id)},
		References: []store.Reference{{ID: id, Chunks: []store.Address{chunkOf("referred", id).Address}, Data: noise, Used: time.Unix(int64(1e9+len(id)), 0)}},
	})
	must(t, err)
}

func filled(t *testing.T) store.Store {
	s := memstore.New()
	for i := range 3 {
		write(t, s, keyOf("a", "one", "main"), strings.Repeat("1", i+1), i == 1)
	}
	write(t, s, keyOf("a", "one", "agent"), "2", false)
	write(t, s, keyOf("a", "one", "expired"), "3", false)
	must(t, s.Reset(t.Context(), keyOf("a", "one", "expired")))
	write(t, s, keyOf("a", "two\xff", ""), "4", false)
	write(t, s, keyOf("b", "one", "main"), "1", false)
	return s
}

func export(t *testing.T, s store.Store, selection Selection) []byte {
	t.Helper()
	var file bytes.Buffer
	outcome, err := Export(t.Context(), s, &file, selection)
	must(t, errors.Join(append(outcome.Problems, err)...))
	return file.Bytes()
}

func wantImport(t *testing.T, s store.Store, file []byte, options Options, want Outcome) {
	t.Helper()
	if got, err := Import(t.Context(), s, bytes.NewReader(file), options); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v: %v", got, want, err)
	}
}

// wantCopies expects this many sessions in got, each as it is in want.
func wantCopies(t *testing.T, got, want store.Store, count int) {
	t.Helper()
	found := 0
	for _, tenant := range []string{"a", "b"} {
		ids, err := got.Sessions(t.Context(), tenant)
		must(t, err)
		for _, id := range ids {
			name := store.Session{Tenant: tenant, ID: id}
			copied, err := got.Read(t.Context(), name)
			original, originalErr := want.Read(t.Context(), name)
			must(t, errors.Join(err, originalErr))
			for i, r := range copied.References {
				needed := r.Chunks
				if r.Key.Context != "expired" {
					needed = append(needed, chunkOf("added", r.ID).Address, chunkOf("held", r.ID).Address)
				}
				_, err := got.Chunks(t.Context(), name, needed)
				must(t, err)
				copied.References[i].Used = r.Used.UTC()
			}
			for i, r := range original.References {
				original.References[i].Used = r.Used.UTC()
			}
			if found++; !reflect.DeepEqual(copied, original) {
				t.Fatalf("%q differs:\n%.20v\n%.20v", name, copied, original)
			}
		}
	}
	if found != count {
		t.Fatalf("there are %d sessions, want %d", found, count)
	}
}

func TestEverythingCarriesOverOnce(t *testing.T) {
	from := filled(t)
	into, err := boltstore.Open(filepath.Join(t.TempDir(), "store"))
	must(t, err)
	defer into.Close()
	for _, want := range []Outcome{{Moved: 3}, {Present: 3}} {
		wantImport(t, into, export(t, from, Selection{}), Options{}, want)
		wantCopies(t, into, from, 3)
		if spent, _ := into.SpentOn(t.Context(), "a", today); spent != 60 {
			t.Fatalf("spent %d today", spent)
		}
	}
	back := memstore.New()
	wantImport(t, back, export(t, into, Selection{}), Options{}, Outcome{Moved: 3})
	wantCopies(t, back, from, 3)
}

func TestSelection(t *testing.T) {
	from := filled(t)
	wantImport(t, memstore.New(), export(t, from, Selection{Tenant: "b"}), Options{}, Outcome{Moved: 1})
	wantImport(t, memstore.New(), export(t, from, Selection{Sessions: []string{"one", "one"}}), Options{}, Outcome{Moved: 2})
	wantImport(t, memstore.New(), export(t, from, Selection{}), Options{Tenant: "a"}, Outcome{Moved: 2})
	for _, selection := range []Selection{{Tenant: "typo"}, {Sessions: []string{"one", "typo"}}} {
		var file bytes.Buffer
		if _, err := Export(t.Context(), from, &file, selection); err == nil || !strings.Contains(err.Error(), "typo") || file.Len() > 0 {
			t.Errorf("%v: %v, after %d bytes", selection, err, file.Len())
		}
	}
	if _, err := Import(t.Context(), memstore.New(), bytes.NewReader(export(t, from, Selection{})), Options{Tenant: "typo"}); err == nil {
		t.Error("a tenant that the file lacks was imported")
	}
}

func TestALaterFileExtendsAndNeverOverwrites(t *testing.T) {
	from, into := filled(t), memstore.New()
	earlier := export(t, from, Selection{})
	wantImport(t, into, earlier, Options{}, Outcome{Moved: 3})
	write(t, from, keyOf("a", "one", "main"), "5", true)
	must(t, from.Touch(t.Context(), "b", []string{"1"}, time.Unix(2e9, 0)))
	wantImport(t, into, export(t, from, Selection{}), Options{}, Outcome{Moved: 1, Present: 2})
	wantImport(t, into, earlier, Options{}, Outcome{Present: 2, Kept: 1})
	wantCopies(t, into, from, 3)

	write(t, into, keyOf("b", "one", "main"), "here", false)
	write(t, from, keyOf("b", "one", "main"), "there", false)
	write(t, from, keyOf("b", "one", "main"), "further", false)
	before, _ := into.Read(t.Context(), keyOf("b", "one", "").Session)
	wantImport(t, into, export(t, from, Selection{}), Options{}, Outcome{Present: 2, Kept: 1})
	if after, _ := into.Read(t.Context(), keyOf("b", "one", "").Session); !reflect.DeepEqual(before, after) {
		t.Fatal("a session that had moved on was changed")
	}
}

func TestRestoreEmptiesContexts(t *testing.T) {
	file, into := export(t, filled(t), Selection{}), memstore.New()
	wantImport(t, into, file, Options{Restore: true}, Outcome{Moved: 3})
	wantImport(t, into, file, Options{Restore: true}, Outcome{Present: 3})
	tail, err := into.Load(t.Context(), keyOf("a", "one", "main"), store.Version{})
	must(t, err)
	record := &stored.Record{}
	must(t, proto.Unmarshal(tail.Records[0], record))
	if refs, _ := into.References(t.Context(), "a", []string{"1", "3"}); len(tail.Records) != 1 || !record.GetChanges()[0].GetLose() || len(refs) != 2 {
		t.Fatalf("got %d records from %v, and %d references", len(tail.Records), record, len(refs))
	}
}

func TestABadFileImportsOnlyWholeSessions(t *testing.T) {
	from := filled(t)
	file, salvaged := export(t, from, Selection{}), 0
	refused := func(bad []byte, causes ...string) {
		t.Helper()
		into := memstore.New()
		outcome, err := Import(t.Context(), into, bytes.NewReader(bad), Options{})
		if err == nil || !strings.Contains(err.Error(), causes[0]) && !strings.Contains(err.Error(), causes[len(causes)-1]) {
			t.Fatalf("got %v, want %q", err, causes)
		}
		wantCopies(t, into, from, outcome.Moved)
		salvaged += outcome.Moved
	}
	start := len(heading) + 2
	for at := len(file) - 1; at >= start; at -= 7919 {
		refused(file[:at], "cut short")
		flipped := bytes.Clone(file)
		flipped[at] ^= 0x10
		refused(flipped, "damaged", "cut short")
	}
	if salvaged == 0 {
		t.Error("no session before the damage was imported")
	}
	refused(file[:start], "cut short")
	refused(nil, "not a file that ibid export wrote")
	refused([]byte("{}\n"), "not a file that ibid export wrote")
	refused(bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), "changed as text")
	refused(append([]byte(heading+"2\n"), file[start:]...), "upgrade ibid")
	refused(append(bytes.Clone(file), file...), "damaged")
}

// failing refuses every commit after the first few. If it has crashed, it refuses removals too.
type failing struct {
	store.Store
	commits int
	crashed bool
}

func (f *failing) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	if f.commits--; f.commits < 0 {
		return store.Version{}, store.ErrFull
	}
	return f.Store.Commit(ctx, c)
}

func (f *failing) Forget(ctx context.Context, name store.Session) error {
	if f.crashed {
		return store.ErrFull
	}
	return f.Store.Forget(ctx, name)
}

func TestAnInterruptedImportIsUndoneOrResumed(t *testing.T) {
	from := filled(t)
	file := export(t, from, Selection{Tenant: "a", Sessions: []string{"one"}})
	for commits := range 5 {
		for _, crashed := range []bool{false, true} {
			into := memstore.New()
			if _, err := Import(t.Context(), &failing{into, commits, crashed}, bytes.NewReader(file), Options{}); !errors.Is(err, store.ErrFull) {
				t.Fatalf("got %v", err)
			}
			if !crashed {
				wantCopies(t, into, from, 0)
			}
			wantImport(t, into, file, Options{}, Outcome{Moved: 1})
			wantCopies(t, into, from, 1)
		}
	}
}

func TestATakenIDCostsOnlyItsSession(t *testing.T) {
	into := memstore.New()
	write(t, into, keyOf("a", "other", "main"), "111", false)
	outcome, err := Import(t.Context(), into, bytes.NewReader(export(t, filled(t), Selection{})), Options{})
	ids, _ := into.Sessions(t.Context(), "a")
	if err != nil || outcome.Moved != 2 || !errors.Is(errors.Join(outcome.Problems...), store.ErrIDTaken) || fmt.Sprint(ids) != "[other two\xff]" {
		t.Fatalf("got %+v and %q: %v", outcome, ids, err)
	}
}
