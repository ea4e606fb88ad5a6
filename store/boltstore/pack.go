package boltstore

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	// maxPack bounds the text that is decompressed to read one chunk, and that one
	// damaged entry can take with it. A single chunk can be as large.
	maxPack = 64 << 10
	// maxPacked bounds the bodies that one commit packs under the write lock. More
	// come only of a large text, whose chunks compress well enough alone.
	maxPacked = 2 * maxRecent
)

// A pack is the bodies of neighbouring sequences, compressed as one. Most chunks
// are a few hundred bytes, which alone compress poorly and leave gaps in pages.
type pack []member

type member struct {
	sequence uint64
	data     []byte
}

// An openPack is the last pack that a transaction read, since a context's chunks
// tend to lie together.
type openPack struct {
	sealed  []byte
	members pack
}

// packRecent moves the bodies that are not yet in the index into packs.
func (t tables) packRecent(tenant string, n *counters) error {
	var p pack
	size := 0
	flush := func() error {
		if len(p) == 0 {
			return nil
		}
		stored, err := t.putPack(bodyKey(tenant, p[len(p)-1].sequence), p)
		n.StoredBytes += stored
		p, size = nil, 0
		return err
	}
	for sequence := n.firstRecent(); sequence <= uint64(n.sequence); sequence++ {
		key := bodyKey(tenant, sequence)
		value, _, _ := t.bodies.peek(key)
		data, err := decompress(value)
		if err != nil {
			continue // it stays as it is, for a commit to replace
		}
		if size+len(data) > maxPack {
			if err := flush(); err != nil {
				return err
			}
		}
		p = append(p, member{sequence, data})
		size += len(data)
		n.StoredBytes -= int64(len(value) - 1)
		if err := t.bodies.delete(key); err != nil {
			return err
		}
	}
	return flush()
}

// putPack stores p, and returns how much it adds to StoredBytes.
func (t tables) putPack(key []byte, p pack) (int64, error) {
	var distances, chunks []byte
	for _, m := range p {
		distances = binary.AppendUvarint(distances, lastNumber(key)-m.sequence)
		chunks = appendField(chunks, m.data)
	}
	encoding, encoded, err := packEncoder.compress(chunks)
	if err != nil {
		return 0, err
	}
	listing := append(appendField(nil, distances), encoding)
	return int64(len(listing) + len(encoded)), t.packs.put(key, listing, encoded)
}

// listPack returns a pack's members without their data, which is in rest.
func listPack(key, sealed []byte) (p pack, rest []byte, err error) {
	value, err := unseal(key, sealed)
	if err != nil {
		return nil, nil, err
	}
	distances, rest, err := cutField(value)
	for len(distances) > 0 {
		distance, size := binary.Uvarint(distances)
		if size <= 0 {
			return nil, nil, corrupt("a pack's list is cut short")
		}
		p = append(p, member{sequence: lastNumber(key) - distance})
		distances = distances[size:]
	}
	return p, rest, err
}

func unsealPack(key, sealed []byte) (pack, error) {
	p, chunks, err := listPack(key, sealed)
	if err == nil {
		chunks, err = decompress(chunks)
	}
	for i := 0; i < len(p) && err == nil; i++ {
		p[i].data, chunks, err = cutField(chunks)
	}
	return p, err
}

// packed returns a copy of the body with this sequence, if a pack has it.
func (t tables) packed(tenant string, sequence uint64) ([]byte, error) {
	key, sealed := t.packs.bucket.Cursor().Seek(bodyKey(tenant, sequence))
	if !bytes.HasPrefix(key, tenantPrefix(tenant)) {
		return nil, corrupt("a body is missing")
	}
	if !bytes.Equal(sealed, t.open.sealed) {
		members, err := unsealPack(key, sealed)
		if err != nil {
			return nil, err
		}
		*t.open = openPack{sealed, members}
	}
	at := slices.IndexFunc(t.open.members, func(m member) bool { return m.sequence == sequence })
	if at < 0 {
		return nil, corrupt("a body is missing")
	}
	return bytes.Clone(t.open.members[at].data), nil
}
