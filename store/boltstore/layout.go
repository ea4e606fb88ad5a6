package boltstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"

	"github.com/ibid/ibid/store"
)

// Format 1:
//
//	bucket  key                                    value
//	meta    "format"                               format version
//	        't' TENANT                             counters
//	logs    TENANT SESSION 'c' CONTEXT generation  stamp, record
//	        TENANT SESSION 'c' CONTEXT 2^64-1      head
//	        TENANT SESSION 's'                     the session's spent total
//	index   TENANT 'a' address                     sequence of the chunk's body
//	        TENANT 'r' ID                          used (Unix seconds), session, context,
//	                                               addresses, data
//	bodies  TENANT sequence                        encoding (one byte), the chunk
//
// Numbers are eight bytes, big-endian. A NAME is a length byte and the name, or
// 0xFF and its SHA-256 from 255 bytes up, because bbolt limits keys. A
// reference's session, context and addresses each follow their size in bytes,
// as a uvarint. Every value ends in its xxhash, seeded with that of its key.
// Later formats must keep the "format" entry as it is.
//
// The arrangement keeps a commit to few pages. With few tenants meta is inline
// in the root page, which every commit writes anyway. A head and its session's
// total sort right after the newest record, so they tend to share its page.
// Bodies are appended, and only the small index entries land at random.
const formatVersion uint64 = 1

const (
	metaBucket   = "meta"
	logsBucket   = "logs"
	indexBucket  = "index"
	bodiesBucket = "bodies"

	formatKey = "format"
)

// Encodings of a body.
const (
	encodingRaw byte = iota
	encodingZstd
)

type counters struct {
	Sessions, References, Chunks int64
	LogicalBytes, StoredBytes    int64
	// Sequence is that of the newest body.
	Sequence uint64
}

type head struct {
	Generation, Stamp uint64
	// Restart is the generation that a whole tail begins with.
	Restart uint64
}

func (h head) version() store.Version {
	return store.Version{Generation: h.Generation, Stamp: h.Stamp}
}

func appendName(key []byte, name string) []byte {
	if len(name) < 0xFF {
		return append(append(key, byte(len(name))), name...)
	}
	sum := sha256.Sum256([]byte(name))
	return append(append(key, 0xFF), sum[:]...)
}

// longName is what a value must hold for the name in its key to be read back.
func longName(name string) []byte {
	if len(name) < 0xFF {
		return nil
	}
	return []byte(name)
}

// cutName reads the name that key begins with. long is as from longName.
func cutName(key, long []byte) (name string, rest []byte) {
	if key[0] == 0xFF {
		return string(long), key[1+sha256.Size:]
	}
	return string(key[1:][:key[0]]), key[1:][key[0]:]
}

func dayKey(tenant, day string) []byte {
	return appendName(appendName([]byte{'d'}, tenant), day)
}

func countersKey(tenant string) []byte {
	return appendName([]byte{'t'}, tenant)
}

func sessionPrefix(s store.Session) []byte {
	return appendName(appendName(nil, s.Tenant), s.ID)
}

func spentKey(s store.Session) []byte {
	return append(sessionPrefix(s), 's')
}

// A logPrefix begins every key of one context's log.
type logPrefix []byte

func newLogPrefix(k store.Key) logPrefix {
	return appendName(append(sessionPrefix(k.Session), 'c'), k.Context)
}

func (p logPrefix) recordKey(generation uint64) []byte {
	return binary.BigEndian.AppendUint64(bytes.Clone(p), generation)
}

func (p logPrefix) headKey() []byte {
	return p.recordKey(math.MaxUint64)
}

func addressKey(tenant string, address store.Address) []byte {
	return binary.BigEndian.AppendUint64(append(appendName(nil, tenant), 'a'), uint64(address))
}

func referenceKey(tenant, id string) []byte {
	return appendName(append(appendName(nil, tenant), 'r'), id)
}

func bodyKey(tenant string, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64(appendName(nil, tenant), sequence)
}
