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
	// minPack is the size from which a pack ends where another context's chunks begin. Rebuilding a
	// context decompresses every pack that it has a chunk in, and the others' chunks are wasted work.
	minPack = 16 << 10
	// maxPacked bounds the bodies that one commit leaves to be packed. More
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

// cut reads a lot's bodies, and divides them into packs.
func (t tables) cut(l lot) (packs []pack) {
	size := 0
	for sequence := l.first; sequence <= l.last; sequence++ {
		value, _, _ := t.bodies.peek(bodyKey(l.tenant, sequence))
		data, err := decompress(value)
		if err != nil {
			continue // it was collected, or it stays as it is for a commit to replace
		}
		if len(packs) == 0 || size+len(data) > maxPack || size >= minPack && slices.Contains(l.turns, sequence) {
			packs = append(packs, nil)
			size = 0
		}
		packs[len(packs)-1] = append(packs[len(packs)-1], member{sequence, data})
		size += len(data)
	}
	return packs
}

// encode returns the value that stores p under key.
func (p pack) encode(key []byte) ([]byte, error) {
	var distances, chunks []byte
	for _, m := range p {
		distances = binary.AppendUvarint(distances, lastNumber(key)-m.sequence)
		chunks = appendField(chunks, m.data)
	}
	encoding, encoded, err := packEncoder.compress(chunks)
	return slices.Concat(appendField(nil, distances), []byte{encoding}, encoded), err
}

// putPack stores p, and returns how much it adds to StoredBytes.
func (t tables) putPack(key []byte, p pack) (int64, error) {
	value, err := p.encode(key)
	if err != nil {
		return 0, err
	}
	return int64(len(value)), t.packs.put(key, value)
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
