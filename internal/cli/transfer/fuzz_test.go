package transfer

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

// fileAround gives body a true checksum, which a fuzzer could not find.
func fileAround(tb testing.TB, body []byte) []byte {
	var file bytes.Buffer
	w, err := newWriter(&file)
	if err != nil {
		tb.Fatal(err)
	}
	sum := sha256.Sum256(body)
	if _, err := w.stream.Write(slices.Concat(binary.BigEndian.AppendUint64(nil, uint64(len(body))), body, sum[:])); err != nil {
		tb.Fatal(err)
	}
	if err := w.close(); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// FuzzImport takes data as a whole file, or else as its one entry.
func FuzzImport(f *testing.F) {
	chunk := store.NewChunk([]byte("text"))
	chunks := []uint64{uint64(chunk.Address)}
	record, err := proto.Marshal(&stored.Record{Changes: []*stored.Change{{Kind: &stored.Change_Add{Add: &stored.Item{Chunks: chunks}}}}})
	if err != nil {
		f.Fatal(err)
	}
	for _, e := range []entry{
		{Days: &days{Tenant: "a", Spent: map[string]int64{today: 7}}},
		{Session: &session{
			Tenant: "a", ID: "one", Spent: 7, Chunks: [][]byte{chunk.Data}, Logs: []log{{"main", [][]byte{record, record}, 1}},
			References: []reference{{ID: "1", Context: "main", Chunks: chunks, UsedUnix: 1e9}, {ID: "2", Context: "expired", Chunks: chunks}},
		}},
	} {
		var body bytes.Buffer
		if err := gob.NewEncoder(&body).Encode(e); err != nil {
			f.Fatal(err)
		}
		f.Add(body.Bytes(), false, false)
		f.Add(fileAround(f, body.Bytes()), true, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, isFile, restore bool) {
		if !isFile {
			data = fileAround(t, data)
		}
		s, options := memstore.New(), Options{Restore: restore}
		first, _ := Import(t.Context(), s, bytes.NewReader(data), options) // most input is refused
		if again, _ := Import(t.Context(), s, bytes.NewReader(data), options); again.Moved > 0 {
			t.Fatalf("imported %+v, and then %+v", first, again)
		}
		// Whatever came in can be backed up and restored.
		var backup bytes.Buffer
		exported, err := Export(t.Context(), s, &backup, Selection{})
		must(t, err)
		restored, err := Import(t.Context(), memstore.New(), &backup, Options{})
		if err != nil || exported.Moved > first.Moved || restored.Moved != exported.Moved {
			t.Fatalf("imported %+v, exported %+v, restored %+v: %v", first, exported, restored, err)
		}
	})
}
