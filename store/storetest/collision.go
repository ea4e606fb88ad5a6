package storetest

import (
	"encoding/binary"
	"math/bits"

	"github.com/ibid/ibid/store"
)

// Constants from the XXH64 specification.
const (
	prime1 uint64 = 0x9E3779B185EBCA87
	prime2 uint64 = 0xC2B2AE3D27D4EB4F
	prime4 uint64 = 0x85EBCA77C2B2AE63
	prime5 uint64 = 0x27D4EB2F165667C5
)

// Collision returns two different chunks that really have the same address.
//
// XXH64 takes a short input a word at a time, and XORs an invertible function of
// each word into its state. So whatever the first word is, some second word
// leads to any state that is wanted.
func Collision() (a, b store.Chunk) {
	word := binary.LittleEndian.Uint64
	text, other := []byte("the first chunk\n"), []byte("another ")
	stateAfter := func(first uint64) uint64 {
		return bits.RotateLeft64((prime5+uint64(len(text)))^mix(first), 27)*prime1 + prime4
	}
	second := unmix(stateAfter(word(text)) ^ mix(word(text[8:])) ^ stateAfter(word(other)))
	return store.NewChunk(text), store.NewChunk(binary.LittleEndian.AppendUint64(other, second))
}

func mix(word uint64) uint64 {
	return bits.RotateLeft64(word*prime2, 31) * prime1
}

func unmix(mixed uint64) uint64 {
	return bits.RotateLeft64(mixed*inverse(prime1), -31) * inverse(prime2)
}

// inverse is modulo 2^64. An odd number is its own inverse to three bits, and
// each Newton step doubles that.
func inverse(odd uint64) uint64 {
	x := odd
	for range 5 {
		x *= 2 - odd*x
	}
	return x
}
