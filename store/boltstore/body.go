package boltstore

import (
	"bytes"
	"fmt"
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
// open a store. With a concurrency of one they start no goroutines.
var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil,
			zstd.WithEncoderConcurrency(1),
			zstd.WithLowerEncoderMem(true),
			zstd.WithWindowSize(windowSize),
			zstd.WithEncoderCRC(false)) // the address is already a checksum
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	})
)

// A body is a chunk that is ready to be written.
type body struct {
	chunk    store.Chunk
	encoding byte
	encoded  []byte
}

func encodeBody(chunk store.Chunk) (body, error) {
	if len(chunk.Data) >= minCompressed {
		e, err := encoder()
		if err != nil {
			return body{}, fmt.Errorf("start compressor: %w", err)
		}
		if packed := e.EncodeAll(chunk.Data, make([]byte, 0, len(chunk.Data))); len(packed) < len(chunk.Data) {
			return body{chunk, encodingZstd, packed}, nil
		}
	}
	return body{chunk, encodingRaw, chunk.Data}, nil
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
