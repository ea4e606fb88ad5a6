package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/internal/local/home"
)

// After a change of format, add its store and keep the earlier ones:
//
//	go test ./cmd/ibid -run TestWriteStore -write-store format2
var storeToWrite = flag.String("write-store", "", "write testdata/`NAME`.db.gz and NAME.json with the program as it is")

const keptSession = "example"

// keptStore says what a store in testdata holds.
type keptStore struct {
	Counts storeCounts  `json:"status"`
	Totals reportTotals `json:"report"`
	// Markers has what each id expands to.
	Markers map[string]string `json:"markers"`
	// LastSource is a result that keptSession's main context still has.
	LastSource string `json:"last_source"`
}

type storeCounts struct {
	Sessions     int `json:"sessions"`
	Markers      int `json:"markers"`
	Chunks       int `json:"chunks"`
	LogicalBytes int `json:"logical_bytes"`
	StoredBytes  int `json:"stored_bytes"`
}

type reportTotals struct {
	Results   int `json:"results"`
	Markers   int `json:"markers"`
	TokensIn  int `json:"tokens_in"`
	TokensOut int `json:"tokens_out"`
}

func TestWriteStore(t *testing.T) {
	if *storeToWrite == "" {
		t.Skip("it runs with -write-store")
	}
	s, results := newShell(t), exampleResults(t)
	all := s.transform(readFile(t, example), len(results), "--refs", "--session", keptSession)
	// Other sessions bring enough chunks for the example's to be packed and indexed.
	const fillers = 40
	var input strings.Builder
	for i := range fillers {
		input.WriteString(resultLine(strconv.Itoa(i), "a", quoted(listing(10+i))))
	}
	all = append(all, s.transform(input.String(), fillers, "--refs")...)

	// The totals and texts come from the replies, and not from the store.
	kept := keptStore{Markers: map[string]string{}, LastSource: results[len(results)-1]}
	for _, a := range all {
		kept.Totals.Results++
		kept.Totals.Markers += len(a.Refs)
		kept.Totals.TokensIn += a.TokensIn
		kept.Totals.TokensOut += a.TokensOut
		for _, ref := range a.Refs {
			if kept.Markers[ref.ID] = ref.Text; json.Valid([]byte(a.Text)) {
				kept.Markers[ref.ID] = decode[string](t, `"`+ref.Text+`"`)
			}
		}
	}
	s.ok("", "stop")
	kept.Counts = decode[storeCounts](t, s.ok("", "status", "--json"))

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, written := io.WriteString(zipper, readFile(t, home.Dir(s.home).Store()))
	description, err := json.MarshalIndent(kept, "", "  ")
	if err := errors.Join(written, err, zipper.Close()); err != nil {
		t.Fatal(err)
	}
	writeFile(t, "testdata", *storeToWrite+".db.gz", zipped.String())
	writeFile(t, "testdata", *storeToWrite+".json", string(description)+"\n")
}

// install puts a copy of a kept store in the home, and returns its path.
func (s shell) install(zipped string) string {
	s.t.Helper()
	unzipper, err := gzip.NewReader(strings.NewReader(readFile(s.t, zipped)))
	if err != nil {
		s.t.Fatal(err)
	}
	data, err := io.ReadAll(unzipper)
	if err != nil {
		s.t.Fatal(err)
	}
	return writeFile(s.t, s.home, filepath.Base(home.Dir(s.home).Store()), string(data))
}

// A service that has run for a minute would collect all that is in an old store.
// So each step has a service of its own, which it needs for one command.
func TestKeptStoresOpenWhole(t *testing.T) {
	stores, _ := filepath.Glob("testdata/*.db.gz")
	if len(stores) == 0 {
		t.Fatal("testdata has no store")
	}
	for _, zipped := range stores {
		t.Run(filepath.Base(zipped), func(t *testing.T) {
			s, kept := newShell(t), decode[keptStore](t, readFile(t, strings.TrimSuffix(zipped, ".db.gz")+".json"))
			step := func(input string, args ...string) string {
				defer s.ok("", "stop")
				return s.ok(input, args...)
			}
			s.install(zipped)
			wantAll(t, step("", "check"), "is sound")
			if got := decode[storeCounts](t, step("", "status", "--json")); got != kept.Counts || got.Markers != len(kept.Markers) {
				t.Errorf("status gave %+v, want %+v with %d references", got, kept.Counts, len(kept.Markers))
			}
			if got := decode[reportTotals](t, step("", "report", "--json")); got != kept.Totals || got.Markers == 0 {
				t.Errorf("report gave %+v, want %+v", got, kept.Totals)
			}
			for id, want := range kept.Markers {
				// The command ends its last line.
				if got := step("", "expand", id); got != strings.TrimSuffix(want, "\n")+"\n" {
					t.Errorf("%s expanded to %q, want %q", id, got, want)
				}
			}

			repeat := answers(t, step(resultLine(keptSession, "again", quoted(kept.LastSource)), "transform", "--refs"), 1)[0]
			if !repeat.folded() || repeat.TokensOut > repeat.TokensIn/4 || repeat.rebuilt() != kept.LastSource {
				t.Errorf("a repeat of the last source became %q", repeat.Text)
			}
			wantAll(t, step("", "check"), "is sound")
		})
	}
}

// setFormat writes the one entry that every format must keep as it is.
func setFormat(t *testing.T, path string, version uint64) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	key, value := []byte("format"), binary.BigEndian.AppendUint64(nil, version)
	checksum := xxhash.NewWithSeed(xxhash.Sum64(key))
	_, _ = checksum.Write(value)
	err = db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put(key, checksum.Sum(value)) })
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	const version = math.MaxInt16
	s, text := newShell(t), listing(40)
	path := s.install("testdata/format1.db.gz")
	setFormat(t, path, version)
	before := readFile(t, path)

	for _, command := range []string{"serve", "check"} {
		wantAll(t, s.fails(command), "written by a newer version", fmt.Sprint("format ", version), filepath.Base(path))
	}
	got := s.run(readOf("a", text)+readOf("b", text), "transform")
	for _, a := range answers(t, got.stdout, 2) {
		if a.Text != text {
			t.Errorf("a result became %q", a.Text)
		}
	}
	wantAll(t, got.stderr, "written by a newer version")

	if readFile(t, path) != before {
		t.Error("the file was changed")
	}
	files, _ := os.ReadDir(s.home)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(path)+".") {
			t.Errorf("%s lies beside the store", file.Name())
		}
	}
}
