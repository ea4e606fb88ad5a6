// Package collision crafts different texts with the same xxhash, for tests.
package collision

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"github.com/ibid/ibid/store"
)

// Twin returns another text with the same xxhash as text, which must have at least
// 64 bytes. It changes the first word of the first lane, and undoes that in the
// lane's second word.
func Twin(text string) string {
	var prime1, prime2 uint64 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F // from the XXH64 specification
	round := func(word uint64) uint64 { return bits.RotateLeft64(prime1+prime2+word*prime2, 31) * prime1 }
	inverse := new(big.Int).ModInverse(new(big.Int).SetUint64(prime2), new(big.Int).Lsh(big.NewInt(1), 64)).Uint64()
	data, order := []byte(text), binary.LittleEndian
	first := order.Uint64(data)
	order.PutUint64(data, first^1)
	order.PutUint64(data[32:], order.Uint64(data[32:])+(round(first)-round(first^1))*inverse)
	return string(data)
}

// Chunks returns two different chunks that really have the same address.
func Chunks() (a, b store.Chunk) {
	const text = "the first chunk, which is long enough to fill two stripes of the hash\n"
	return store.NewChunk([]byte(text)), store.NewChunk([]byte(Twin(text)))
}
