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
//	        't' TENANT                             counters, {addresses not yet in the index},
//	                                               {latest day}, [tenant]
//	logs    TENANT SESSION 'c' CONTEXT generation  stamp, {addresses committed}, record (S2)
//	        TENANT SESSION 'c' CONTEXT 2^64-1      head, [context]
//	        TENANT SESSION 's'                     the session's spent total, [session]
//	index   TENANT 'a' address                     sequence of the chunk's body
//	        TENANT 'd' DAY                         the total of another day, [day]
//	        TENANT 'i' SESSION                     addresses inherited from dropped records
//	        TENANT 'r' ID                          used (Unix seconds), {[id]}, {session},
//	                                               {context}, {addresses}, data
//	        TENANT 's' SESSION ID                  nothing: it links a session to a reference
//	bodies  TENANT sequence                        encoding (one byte), the chunk
//	packs   TENANT sequence                        {how far before the key each body's sequence
//	                                               is, as uvarints}, encoding, {chunk}...
//
// Numbers are eight bytes, big-endian. A NAME is a length byte and a name of up to
// 16 bytes, or else 0xFF and the first 16 bytes of its SHA-256, because short keys
// keep the trees shallow; only then is [name] present. A {field} follows its size
// in bytes, as a uvarint. Every value ends in its xxhash, seeded with that of its
// key. Later formats must keep the "format" entry as it is.
//
// The arrangement keeps a commit to few pages. With few tenants meta is inline
// in the root page, which every commit writes anyway. A head and its session's
// total sort right after the newest record, so they tend to share its page.
// Bodies are appended, and only the small index entries land at random, many
// at a time. Soon after, their bodies move into packs, each under the sequence of
// the last body that it was made with. One encoding covers all of a pack's chunks.
const formatVersion uint64 = 1

const (
	metaBucket   = "meta"
	logsBucket   = "logs"
	indexBucket  = "index"
	bodiesBucket = "bodies"
	packsBucket  = "packs"

	formatKey = "format"

	numberSize = 8
	hashedName = 0xFF
	maxName    = 16
)

var buckets = []string{metaBucket, logsBucket, indexBucket, bodiesBucket, packsBucket}

// Kinds of entry in the index bucket.
const (
	addressKind   = 'a'
	dayKind       = 'd'
	inheritedKind = 'i'
	referenceKind = 'r'
	linkKind      = 's'
)

// Encodings of a body or a pack.
const (
	encodingRaw byte = iota
	encodingZstd
	encodingS2
)

func appendName(key []byte, name string) []byte {
	if len(name) <= maxName {
		return append(append(key, byte(len(name))), name...)
	}
	sum := sha256.Sum256([]byte(name))
	return append(append(key, hashedName), sum[:maxName]...)
}

// longName is what a value must hold for the name in its key to be read back.
func longName(name string) []byte {
	if len(name) <= maxName {
		return nil
	}
	return []byte(name)
}

// nameSize measures the NAME that key begins with, or all of a key that is too
// short to hold one.
func nameSize(key []byte) int {
	switch {
	case len(key) == 0:
		return 0
	case key[0] == hashedName:
		return min(1+maxName, len(key))
	}
	return min(1+int(key[0]), len(key))
}

// readName reads the NAME that key begins with. long is as from longName.
func readName(key, long []byte) string {
	if len(key) == 0 || key[0] == hashedName {
		return string(long)
	}
	return string(key[1:nameSize(key)])
}

func appendField(value, field []byte) []byte {
	return append(binary.AppendUvarint(value, uint64(len(field))), field...)
}

func cutField(value []byte) (field, rest []byte, err error) {
	size, n := binary.Uvarint(value)
	if n <= 0 || size > uint64(len(value)-n) {
		return nil, nil, corrupt("a value is cut short")
	}
	return value[n:][:size], value[n:][size:], nil
}

func encodeAddresses(addresses []store.Address) []byte {
	encoded := make([]byte, 0, len(addresses)*numberSize)
	for _, address := range addresses {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(address))
	}
	return encoded
}

func appendAddresses(addresses []store.Address, encoded []byte) []store.Address {
	for ; len(encoded) >= numberSize; encoded = encoded[numberSize:] {
		addresses = append(addresses, store.Address(binary.BigEndian.Uint64(encoded)))
	}
	return addresses
}

// lastNumber reads the generation, address or sequence that a key ends in.
func lastNumber(key []byte) uint64 {
	if len(key) < numberSize {
		return 0
	}
	return binary.BigEndian.Uint64(key[len(key)-numberSize:])
}

func tenantPrefix(tenant string) []byte {
	return appendName(make([]byte, 0, 64), tenant)
}

func countersKey(tenant string) []byte {
	return appendName([]byte{'t'}, tenant)
}

// sessionKeys builds the keys of one session, also when its id cannot be read.
type sessionKeys struct {
	tenant string
	name   string // as a NAME
}

func keysOf(s store.Session) sessionKeys {
	return sessionKeys{s.Tenant, string(appendName(nil, s.ID))}
}

func (k sessionKeys) prefix() []byte { return append(tenantPrefix(k.tenant), k.name...) }
func (k sessionKeys) logs() []byte   { return append(k.prefix(), 'c') }
func (k sessionKeys) spent() []byte  { return append(k.prefix(), 's') }
func (k sessionKeys) links() []byte  { return append(indexPrefix(k.tenant, linkKind), k.name...) }

func (k sessionKeys) inherited() []byte {
	return append(indexPrefix(k.tenant, inheritedKind), k.name...)
}

// A logPrefix begins every key of one context's log.
type logPrefix []byte

func newLogPrefix(k store.Key) logPrefix {
	return appendName(keysOf(k.Session).logs(), k.Context)
}

func (p logPrefix) recordKey(generation uint64) []byte {
	return binary.BigEndian.AppendUint64(bytes.Clone(p), generation)
}

func (p logPrefix) headKey() []byte {
	return p.recordKey(math.MaxUint64)
}

func indexPrefix(tenant string, kind byte) []byte {
	return append(tenantPrefix(tenant), kind)
}

func addressKey(tenant string, address store.Address) []byte {
	return binary.BigEndian.AppendUint64(indexPrefix(tenant, addressKind), uint64(address))
}

func dayKey(tenant, day string) []byte {
	return appendName(indexPrefix(tenant, dayKind), day)
}

func referenceKey(tenant, id string) []byte {
	return appendName(indexPrefix(tenant, referenceKind), id)
}

func linkKey(ref store.Reference) []byte {
	return appendName(keysOf(ref.Key.Session).links(), ref.ID)
}

func bodyKey(tenant string, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64(tenantPrefix(tenant), sequence)
}
