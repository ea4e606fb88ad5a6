package boltstore

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/store"
)

const (
	// Below minCompressed, a zstd frame's header eats what little is saved.
	minCompressed = 64
	// windowSize bounds the encoder's history; chunks are far smaller.
	windowSize = 128 << 10
)

// These are built on first use, since most processes that link this package never
// open a store. EncodeAll and DecodeAll start no goroutines.
var (
	bodyEncoder = newEncoder(zstd.SpeedFastest, coders)
	// Packs are few, stay long, and are made one at a time.
	packEncoder = newEncoder(zstd.SpeedDefault, func() int { return 1 })
	decoder     = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(coders()), zstd.WithDecoderLowmem(true))
	})
)

type encoder func() (*zstd.Encoder, error)

func newEncoder(level zstd.EncoderLevel, callers func() int) encoder {
	return sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil,
			zstd.WithEncoderLevel(level),
			zstd.WithEncoderConcurrency(callers()),
			zstd.WithLowerEncoderMem(true),
			zstd.WithWindowSize(windowSize),
			zstd.WithEncoderCRC(false)) // the address is already a checksum
	})
}

// coders is how many callers can compress at once. Each has its own tables.
func coders() int { return min(runtime.GOMAXPROCS(0), 4) }

// A body is a chunk on its way into the store.
type body struct {
	store.Chunk
	// sequence is what the index gave for the address, or zero.
	sequence uint64
	// held means that the store has a good copy under that sequence.
	held bool

	// shortLived means that it will soon be packed, so it is only worth a quick compression.
	shortLived bool
	encoding   byte
	encoded    []byte
}

// encode makes b ready to be written, unless there is no need.
func (b *body) encode() (err error) {
	switch {
	case b.held || b.encoded != nil:
	case b.shortLived:
		b.encoding, b.encoded = rawUnlessSmaller(b.Data, encodingS2, s2.Encode(nil, b.Data))
	default:
		b.encoding, b.encoded, err = bodyEncoder.compress(b.Data)
	}
	return err
}

func (get encoder) compress(data []byte) (encoding byte, encoded []byte, err error) {
	if len(data) < minCompressed {
		return encodingRaw, data, nil
	}
	e, err := get()
	if err != nil {
		return 0, nil, fmt.Errorf("start compressor: %w", err)
	}
	encoding, encoded = rawUnlessSmaller(data, encodingZstd, e.EncodeAll(data, make([]byte, 0, len(data))))
	return encoding, encoded, nil
}

func rawUnlessSmaller(data []byte, encoding byte, encoded []byte) (byte, []byte) {
	if len(encoded) < len(data) {
		return encoding, encoded
	}
	return encodingRaw, data
}

// decompress returns a copy of the data that follows an encoding.
func decompress(value []byte) ([]byte, error) {
	if len(value) == 0 {
		return nil, corrupt("a body is empty")
	}
	switch encoding, encoded := value[0], value[1:]; encoding {
	case encodingRaw:
		return bytes.Clone(encoded), nil
	case encodingS2:
		data, err := s2.Decode(nil, encoded)
		if err != nil {
			return nil, corrupt("decompress: %v", err)
		}
		return data, nil
	case encodingZstd:
		d, err := decoder()
		if err != nil {
			return nil, fmt.Errorf("start decompressor: %w", err)
		}
		data, err := d.DecodeAll(encoded, nil)
		if err != nil {
			return nil, corrupt("decompress: %v", err)
		}
		return data, nil
	default:
		return nil, corrupt("unknown encoding %d", encoding)
	}
}

// bodySize is what a stored body adds to StoredBytes.
func bodySize(sealed []byte) int64 { return int64(max(len(sealed)-1-checksumSize, 0)) }

// body returns a copy of the chunk with this sequence, if it has this address.
func (t tables) body(tenant string, sequence uint64, address store.Address) ([]byte, error) {
	data, found, err := t.bodies.peek(bodyKey(tenant, sequence))
	if found {
		data, err = decompress(data)
	} else if err == nil {
		data, err = t.packed(tenant, sequence)
	}
	if err != nil {
		return nil, err
	}
	if store.NewChunk(data).Address != address {
		return nil, corrupt("a body does not match its address")
	}
	return data, nil
}
