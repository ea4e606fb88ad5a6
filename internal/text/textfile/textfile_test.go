package textfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/ibid/ibid/internal/text/textfile"
	"github.com/ibid/ibid/internal/text/textfile/unpack"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func open(r io.Reader) (io.Reader, error) {
	unpacked, err := unpack.NewReader(r)
	if err != nil {
		return nil, err
	}
	return textfile.NewReader(unpacked)
}

func readAll(r io.Reader) (string, error) {
	text, err := open(r)
	if err != nil {
		return "", err
	}
	all, err := io.ReadAll(text)
	return string(all), err
}

func TestEncodings(t *testing.T) {
	const text = "{\"é😀\"}\r\nnext"
	for name, file := range map[string]string{
		"plain":              text,
		"UTF-8 mark":         "\ufeff" + text,
		"UTF-16LE":           inUTF16("\ufeff"+text, binary.LittleEndian),
		"UTF-16BE":           inUTF16("\ufeff"+text, binary.BigEndian),
		"gzip":               zipped(text),
		"gzip, joined":       zipped(text[:4]) + zipped(text[4:]),
		"gzip around UTF-16": zipped(inUTF16("\ufeff"+text, binary.LittleEndian)),
	} {
		for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
			if got, err := readAll(r); got != text || err != nil {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestOtherBytesPassUnchanged(t *testing.T) {
	for _, file := range []string{"", "\n", "a", "\x1f", "\xef\xbb", "caf\xe9\xff", "\x00\x00\x00\x00", "a\x00bc"} {
		if got, err := readAll(strings.NewReader(file)); got != file || err != nil {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestInvalidUTF8AfterAMarkPassesUnchanged(t *testing.T) {
	if got, err := readAll(strings.NewReader("\ufeffcaf\xe9")); got != "caf\xe9" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		inUTF16(`{"a":1}`, binary.LittleEndian):     "UTF-16 without a byte order mark",
		inUTF16("\n{}", binary.LittleEndian):        "UTF-16 without a byte order mark",
		zipped(inUTF16("# mine", binary.BigEndian)): "UTF-16 without a byte order mark",
		"\xff\xfe\x00\x00{\x00\x00\x00":             "UTF-32",
		"\x00\x00\xfe\xff\x00\x00\x00{":             "UTF-32",
		"{\x00\x00\x00}\x00\x00\x00":                "UTF-32",
	} {
		_, err := readAll(strings.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "save it as UTF-8") {
			t.Errorf("%q: got %v", file, err)
		}
	}
}

func TestDamagedGzipIsNamed(t *testing.T) {
	whole := zipped(strings.Repeat("line\n", 100))
	for size := 2; size < len(whole); size++ {
		if _, err := readAll(strings.NewReader(whole[:size])); err == nil || !strings.Contains(err.Error(), "gzip") {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

// silence stands for a pipe with nothing more in it yet.
type silence struct{ t *testing.T }

func (s silence) Read([]byte) (int, error) {
	s.t.Error("waited for more than the first line")
	return 0, errors.New("would block")
}

func TestWaitsForOneLineOnly(t *testing.T) {
	for file, want := range map[string]string{
		"\n":         "\n",
		"7\n":        "7\n",
		"{}\n":       "{}\n",
		"\ufeff{}\n": "{}\n",
		inUTF16("\ufeff{}\n", binary.LittleEndian): "{}\n",
		inUTF16("\ufeff{}\n", binary.BigEndian):    "{}\n",
	} {
		r, err := open(io.MultiReader(strings.NewReader(file), silence{t}))
		if err != nil {
			t.Fatal(err)
		}
		got := make([]byte, len(want))
		if _, err := io.ReadFull(r, got); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}
