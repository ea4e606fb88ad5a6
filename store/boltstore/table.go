package boltstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

const checksumSize = 8

// errStructure is damage that goes beyond one entry, so that no call can mend it.
var errStructure = fmt.Errorf("%w beyond repair", store.ErrCorrupt)

// A table is a bucket of checksummed values. bbolt checks only its meta pages,
// and would return a flipped bit as data.
type table struct {
	bucket *bolt.Bucket
	// changed, unless nil, collects the keys that are written or deleted.
	changed map[string]bool
}

// put stores the parts, joined, under key.
func (t table) put(key []byte, parts ...[]byte) error {
	size := checksumSize
	for _, part := range parts {
		size += len(part)
	}
	value := make([]byte, 0, size)
	for _, part := range parts {
		value = append(value, part...)
	}
	if t.changed != nil {
		t.changed[string(key)] = true
	}
	return t.bucket.Put(key, binary.BigEndian.AppendUint64(value, checksum(key, value)))
}

func (t table) delete(keys ...[]byte) error {
	for _, key := range keys {
		if t.changed != nil {
			t.changed[string(key)] = true
		}
		if err := t.bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

func (t table) has(key []byte) bool {
	return t.bucket.Get(key) != nil
}

// peek returns a verified value, which is valid until the transaction ends. An
// entry whose key is damaged passes for absent.
func (t table) peek(key []byte) (value []byte, found bool, err error) {
	sealed := t.bucket.Get(key)
	if sealed == nil {
		return nil, false, nil
	}
	value, err = unseal(key, sealed)
	return value, err == nil, err
}

// get is peek, but fails if a damaged entry may be the one that is asked for.
func (t table) get(key []byte) (value []byte, found bool, err error) {
	cursor := t.bucket.Cursor()
	next, sealed := cursor.Seek(key)
	if bytes.Equal(next, key) {
		value, err = unseal(key, sealed)
		return value, err == nil, err
	}

	// A binary search that a damaged key has misled ends beside it, so sound
	// neighbours on both sides confirm the miss.
	if next != nil && (!sound(next, sealed) || bytes.Compare(next, key) < 0) {
		return nil, false, corrupt("a key is unreadable or out of order")
	}
	previous, sealed := stepBack(cursor, next)
	if previous != nil && (!sound(previous, sealed) || bytes.Compare(previous, key) >= 0) {
		return nil, false, corrupt("a key is unreadable or out of order")
	}
	return nil, false, nil
}

// stepBack moves to the entry before at, the result of a Seek.
func stepBack(cursor *bolt.Cursor, at []byte) (key, sealed []byte) {
	if at != nil {
		return cursor.Prev()
	}
	// Last never returns if this transaction has emptied a bucket of many pages.
	if first, _ := cursor.First(); first == nil {
		return nil, nil
	}
	return cursor.Last()
}

// encode joins numbers in the stored form.
func encode(numbers ...uint64) []byte {
	value := make([]byte, 0, len(numbers)*numberSize)
	for _, n := range numbers {
		value = binary.BigEndian.AppendUint64(value, n)
	}
	return value
}

// decode reads the numbers that value begins with.
func decode[N int64 | uint64](value []byte, numbers ...*N) (rest []byte, err error) {
	if len(value) < len(numbers)*numberSize {
		return nil, corrupt("a value is cut short")
	}
	for _, n := range numbers {
		*n = N(binary.BigEndian.Uint64(value))
		value = value[numberSize:]
	}
	return value, nil
}

// number reads the number that the value from a get or peek begins with.
func number(value []byte, found bool, err error) (uint64, bool, error) {
	var n uint64
	if found {
		_, err = decode(value, &n)
	}
	return n, found && err == nil, err
}

func sound(key, sealed []byte) bool {
	n := len(sealed) - checksumSize
	return n >= 0 && binary.BigEndian.Uint64(sealed[n:]) == checksum(key, sealed[:n])
}

func unseal(key, sealed []byte) ([]byte, error) {
	if !sound(key, sealed) {
		return nil, corrupt("a value failed its checksum")
	}
	return sealed[:len(sealed)-checksumSize], nil
}

func checksum(key, value []byte) uint64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(xxhash.Sum64(key))
	_, _ = digest.Write(value) // never fails
	return digest.Sum64()
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrCorrupt, fmt.Sprintf(format, args...))
}

func broken(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errStructure, fmt.Sprintf(format, args...))
}

// isLocalDamage reports whether err concerns only the entry that was read.
func isLocalDamage(err error) bool {
	return errors.Is(err, store.ErrCorrupt) && !errors.Is(err, errStructure)
}
