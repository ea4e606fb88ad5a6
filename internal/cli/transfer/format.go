// Package transfer moves sessions between stores, through a file that also serves as
// a backup.
//
// The file is a line that names its version, then one zstd stream of entries. An entry
// is its length in eight bytes, a gob, and the gob's SHA-256. Each session is one
// entry, so it is checked whole before any of it is imported. The last entry says
// that it is the last.
package transfer

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	heading = "ibid export "
	version = 1
)

// The names of these types' fields are part of the format.
type (
	entry struct {
		Session *session
		Days    *days
		Last    bool
	}
	session struct {
		Tenant, ID string
		Spent      int64
		Logs       []log
		References []reference
		Chunks     [][]byte
	}
	log struct {
		Context string
		Records [][]byte
		Restart int
	}
	reference struct {
		ID, Context string
		Chunks      []uint64
		Data        []byte
		UsedUnix    int64
	}
	days struct {
		Tenant string
		Spent  map[string]int64
	}
)

type writer struct{ stream *zstd.Encoder }

func newWriter(w io.Writer) (writer, error) {
	if _, err := fmt.Fprintf(w, "%s%d\n", heading, version); err != nil {
		return writer{}, err
	}
	stream, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	return writer{stream}, err
}

func (w writer) write(e entry) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(e); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	size := binary.BigEndian.AppendUint64(nil, uint64(body.Len()))
	_, err := io.Copy(w.stream, io.MultiReader(bytes.NewReader(size), &body, bytes.NewReader(sum[:])))
	return err
}

func (w writer) close() error { return errors.Join(w.write(entry{Last: true}), w.stream.Close()) }

type reader struct{ stream *zstd.Decoder }

func newReader(r io.Reader) (reader, error) {
	buffered := bufio.NewReader(r)
	line, err := buffered.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return reader{}, err
	}
	number, ok := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), heading)
	found, err := strconv.Atoi(number)
	if !ok || err != nil || found < 1 {
		return reader{}, errors.New("this is not a file that ibid export wrote, or it was changed as text")
	}
	if found > version {
		return reader{}, fmt.Errorf("the file has version %d, and this ibid reads only up to %d: upgrade ibid",
			found, version)
	}
	stream, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	return reader{stream}, err
}

func (r reader) read() (entry, error) {
	e, err := r.decode()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return e, errors.New("the file is cut short")
	case err != nil:
		return e, fmt.Errorf("the file is damaged: %w", err)
	}
	return e, nil
}

func (r reader) decode() (e entry, err error) {
	var size int64
	if err := binary.Read(r.stream, binary.BigEndian, &size); err != nil {
		return e, err
	}
	// The size is not yet checked, so nothing is allocated by it.
	var body bytes.Buffer
	var sum [sha256.Size]byte
	if _, err := io.CopyN(&body, r.stream, size); err != nil {
		return e, err
	}
	if _, err := io.ReadFull(r.stream, sum[:]); err != nil {
		return e, err
	}
	if sum != sha256.Sum256(body.Bytes()) {
		return e, errors.New("an entry fails its checksum")
	}
	if err := gob.NewDecoder(&body).Decode(&e); err != nil || !e.Last {
		return e, err
	}
	if n, err := io.Copy(io.Discard, r.stream); err != nil || n == 0 {
		return e, err
	}
	return e, errors.New("more follows its end")
}
