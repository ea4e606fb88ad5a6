package boltstore

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/store"
)

const (
	// Below minCompressed, a zstd frame's header eats what little is saved.
	minCompressed = 64
	// windowSize bounds the encoder's history; chunks are far smaller.
	windowSize = 128 << 10
)

// Both are built on first use, since most processes that link this package never
// open a store. EncodeAll and DecodeAll start no goroutines.
var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(coders()),
			zstd.WithLowerEncoderMem(true),
			zstd.WithWindowSize(windowSize),
			zstd.WithEncoderCRC(false)) // the address is already a checksum
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(coders()), zstd.WithDecoderLowmem(true))
	})
)

// coders is how many callers can compress at once. Each has its own tables.
func coders() int { return min(runtime.GOMAXPROCS(0), 4) }

// A body is a chunk on its way into the store.
type body struct {
	store.Chunk
	// sequence is what the index gave for the address, or zero, and held says
	// that this led to a good copy.
	sequence uint64
	held     bool

	encoding byte
	encoded  []byte
}

// encode makes b ready to be written, unless there is no need.
func (b *body) encode() error {
	if b.held || b.encoded != nil {
		return nil
	}
	b.encoding, b.encoded = encodingRaw, b.Data
	if len(b.Data) < minCompressed {
		return nil
	}
	e, err := encoder()
	if err != nil {
		return fmt.Errorf("start compressor: %w", err)
	}
	if packed := e.EncodeAll(b.Data, make([]byte, 0, len(b.Data))); len(packed) < len(b.Data) {
		b.encoding, b.encoded = encodingZstd, packed
	}
	return nil
}

// decodeBody returns a copy of the chunk in a stored value, if it has this address.
func decodeBody(address store.Address, value []byte) ([]byte, error) {
	if len(value) == 0 {
		return nil, corrupt("a body is empty")
	}
	var data []byte
	switch encoding, encoded := value[0], value[1:]; encoding {
	case encodingRaw:
		data = bytes.Clone(encoded)
	case encodingZstd:
		d, err := decoder()
		if err != nil {
			return nil, fmt.Errorf("start decompressor: %w", err)
		}
		if data, err = d.DecodeAll(encoded, nil); err != nil {
			return nil, corrupt("decompress: %v", err)
		}
	default:
		return nil, corrupt("unknown encoding %d", encoding)
	}
	if store.NewChunk(data).Address != address {
		return nil, corrupt("a body does not match its address")
	}
	return data, nil
}
