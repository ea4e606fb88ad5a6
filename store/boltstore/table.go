package boltstore

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

const checksumSize = 8

// A table is a bucket of checksummed values. bbolt checks only its meta pages,
// and would return a flipped bit as data.
type table struct {
	bucket *bolt.Bucket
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
	return t.bucket.Put(key, binary.BigEndian.AppendUint64(value, checksum(key, value)))
}

// get returns a verified value, which is valid until the transaction ends.
func (t table) get(key []byte) (value []byte, found bool, err error) {
	cursor := t.bucket.Cursor()
	next, sealed := cursor.Seek(key)
	if bytes.Equal(next, key) {
		value, err = unseal(key, sealed)
		return value, err == nil, err
	}

	// A damaged key would pass for an absent one. A binary search that it has
	// misled ends beside it, so sound neighbours on both sides confirm the miss.
	back := cursor.Last
	if next != nil {
		if _, err := unseal(next, sealed); err != nil || bytes.Compare(next, key) < 0 {
			return nil, false, corrupt("a key is unreadable or out of order")
		}
		back = cursor.Prev
	}
	if previous, sealed := back(); previous != nil {
		if _, err := unseal(previous, sealed); err != nil || bytes.Compare(previous, key) >= 0 {
			return nil, false, corrupt("a key is unreadable or out of order")
		}
	}
	return nil, false, nil
}

// putFixed stores a number, or a struct of numbers.
func (t table) putFixed(key []byte, v any, rest ...[]byte) error {
	value, err := binary.Append(nil, binary.BigEndian, v)
	if err != nil {
		return err
	}
	return t.put(key, append([][]byte{value}, rest...)...)
}

// getFixed reads what putFixed stored into v, which it leaves alone on a miss.
func (t table) getFixed(key []byte, v any) (found bool, err error) {
	value, found, err := t.get(key)
	if !found {
		return false, err
	}
	if _, err := binary.Decode(value, binary.BigEndian, v); err != nil {
		return false, corrupt("a value has the wrong size")
	}
	return true, nil
}

func unseal(key, sealed []byte) ([]byte, error) {
	n := len(sealed) - checksumSize
	if n < 0 || binary.BigEndian.Uint64(sealed[n:]) != checksum(key, sealed[:n]) {
		return nil, corrupt("a value failed its checksum")
	}
	return sealed[:n], nil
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
