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
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

// After a change of format, add its store and export, and keep the earlier ones:
//
//	go test ./cmd/ibid -run TestWriteStore -write-store format2
var storeToWrite = flag.String("write-store", "", "write testdata/`NAME`.db.gz, NAME.ibid and NAME.json with the program as it is")

const keptSession, wholeSession = "example", "whole"

// keptStore says what a store in testdata holds.
type keptStore struct {
	Counts storeCounts  `json:"status"`
	Totals reportTotals `json:"report"`
	// Markers has what each id expands to.
	Markers map[string]string `json:"markers"`
	// LastSource is a result that keptSession's main context still has.
	LastSource string `json:"last_source"`
	// Request is the last of wholeSession, in which a batch went, and Sent is how it went.
	Request string `json:"request,omitempty"`
	Sent    string `json:"sent,omitempty"`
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
	Retired   struct {
		Batches int `json:"batches"`
	} `json:"retired"`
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
	kept.addWholeRequests(s)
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
	writeFile(t, "testdata", *storeToWrite+".ibid", s.run("", "export").stdout)
}

// addWholeRequests plays a conversation that folds a repeat, and then retires it with its source.
func (kept *keptStore) addWholeRequests(s shell) {
	writeFile(s.t, s.home, "config.toml", "retire = true\n")
	text := testrequest.File("whole")
	for _, body := range testrequest.Conversation(text) {
		response := s.sendWhole(body)
		kept.Request, kept.Sent = string(body), string(response.GetBody())
		kept.Totals.Results++
		kept.Totals.TokensIn += int(response.GetTokensIn())
		kept.Totals.TokensOut += int(response.GetTokensOut())
		for _, id := range marker.IDs(kept.Sent) {
			kept.Markers[id] = text
		}
	}
	if !marker.Retires(kept.Sent) {
		s.t.Fatalf("nothing was retired in %s", kept.Sent)
	}
	kept.Totals.Markers = len(kept.Markers)
	// The last request also brings results of one token that the model has answered, so no response counts them.
	answered := strings.Count(kept.Request, `"ok"`) - 1
	kept.Totals.Results += answered
	kept.Totals.TokensIn += answered
	kept.Totals.TokensOut += answered
	kept.Totals.Retired.Batches++
}

// sendWhole keeps no journal, so only the store can know how the request went before.
func (s shell) sendWhole(body []byte) *ibidv1.TransformConversationResponse {
	s.t.Helper()
	s.ok("", "start")
	socket, _ := home.Dir(s.home).Socket()
	conn, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close()
	response, err := testrequest.Send(s.t.Context(), ibidv1.NewConversationServiceClient(conn), wholeSession, body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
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

func TestKeptStoresOpenWhole(t *testing.T) {
	forEachSample(t, ".db.gz", func(s shell, zipped string, kept keptStore) {
		s.install(zipped)
		wantAll(s.t, s.step("", "check"), "is sound")
		if got := decode[storeCounts](s.t, s.step("", "status", "--json")); got != kept.Counts || got.Markers != len(kept.Markers) {
			s.t.Errorf("status gave %+v, want %+v with %d references", got, kept.Counts, len(kept.Markers))
		}
		kept.wantAllIn(s)
	})
}

func TestKeptExportsImportWhole(t *testing.T) {
	forEachSample(t, ".ibid", func(s shell, export string, kept keptStore) {
		wantAll(s.t, s.step("", "import", export), fmt.Sprintf("imported: %d.", kept.Counts.Sessions))
		kept.wantAllIn(s)
	})
}

func forEachSample(t *testing.T, suffix string, test func(s shell, path string, kept keptStore)) {
	paths, _ := filepath.Glob("testdata/*" + suffix)
	if len(paths) == 0 {
		t.Fatalf("testdata has no %s file", suffix)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			test(newShell(t), path, decode[keptStore](t, readFile(t, strings.TrimSuffix(path, suffix)+".json")))
		})
	}
}

// step runs a command with a service of its own. One that has run for a minute would collect
// all that is in an old store.
func (s shell) step(input string, args ...string) string {
	s.t.Helper()
	defer s.ok("", "stop")
	return s.ok(input, args...)
}

func (kept keptStore) wantAllIn(s shell) {
	t := s.t
	if got := decode[reportTotals](t, s.step("", "report", "--json")); got != kept.Totals || got.Markers == 0 {
		t.Errorf("report gave %+v, want %+v", got, kept.Totals)
	}
	for id, want := range kept.Markers {
		// The command ends its last line.
		if got := s.step("", "expand", id); got != strings.TrimSuffix(want, "\n")+"\n" {
			t.Errorf("%s expanded to %q, want %q", id, got, want)
		}
	}
	if kept.Request != "" {
		if got := string(s.sendWhole([]byte(kept.Request)).GetBody()); got != kept.Sent {
			t.Errorf("the whole request now goes as %s", got)
		}
	}
	repeat := answers(t, s.step(resultLine(keptSession, "again", quoted(kept.LastSource)), "transform", "--refs"), 1)[0]
	if !repeat.folded() || repeat.TokensOut > repeat.TokensIn/4 || repeat.rebuilt() != kept.LastSource {
		t.Errorf("a repeat of the last source became %q", repeat.Text)
	}
	wantAll(t, s.step("", "check"), "is sound")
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
