package tokens

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// loadVocab reads the file that tiktoken-go's offline loader embeds. The
// loader itself is bypassed because building its map is most of its cost.
func loadVocab(name string) (*vocab, error) {
	f, err := assets.Assets.Open(name + ".tiktoken")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return parseVocab(f, int(info.Size()))
}

// parseVocab reads lines of "base64 rank", with ranks counting up from 0.
// size, the length of the file, only guides allocation.
func parseVocab(r io.Reader, size int) (*vocab, error) {
	text := make([]byte, 0, size/2)
	offsets := make([]uint32, 1, 1+size/16)
	lines := bufio.NewScanner(r)
	for rank := 0; lines.Scan(); rank++ {
		encoded, digits, _ := bytes.Cut(lines.Bytes(), []byte{' '})
		if n, err := strconv.Atoi(string(digits)); err != nil || n != rank || n >= noRank {
			return nil, fmt.Errorf("line %d: unexpected rank %q", rank+1, digits)
		}
		start := len(text)
		var err error
		text, err = base64.StdEncoding.AppendDecode(text, encoded)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", rank+1, err)
		}
		if n := len(text) - start; n == 0 || n > maxTokenLen {
			return nil, fmt.Errorf("line %d: token of %d bytes", rank+1, n)
		}
		offsets = append(offsets, uint32(len(text)))
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	// Both are copied so that the spare capacity is not kept for good.
	return newVocab(string(text), slices.Clone(offsets)), nil
}
