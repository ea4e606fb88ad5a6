package boltstore

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"os"
)

// bbolt's file format, version 2. Its numbers are in the machine's byte order.
const (
	pageHeaderSize   = 16 // id (8), flags (2), count (2), overflow (4)
	elementSize      = 16
	bucketHeaderSize = 16 // root page, or zero before an inline one (8), sequence (8)

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketEntry  = 0x01

	// Offsets in a meta page.
	metaRoot     = pageHeaderSize + 16
	metaFreelist = pageHeaderSize + 32
	metaPages    = pageHeaderSize + 40
	metaTx       = pageHeaderSize + 48
	metaChecksum = pageHeaderSize + 56

	// maxDepth is far more than a tree of any real size has.
	maxDepth = 64
)

var (
	native16 = binary.NativeEndian.Uint16
	native32 = binary.NativeEndian.Uint32
	native64 = binary.NativeEndian.Uint64
)

// pages verifies every size and page number in a file, with plain reads. bbolt
// follows them unchecked, even in its own Check, so one flipped bit there ends
// the process.
type pages struct {
	file *os.File
	meta []byte
	seen []bool
	// trees are the root pages of buckets that have yet to be walked.
	trees []uint64
}

// readMeta returns nil for a meta page that fails its checksum.
func readMeta(file *os.File, id int64) []byte {
	meta := make([]byte, metaChecksum+8)
	if _, err := file.ReadAt(meta, id*pageSize); err != nil {
		return nil
	}
	sum := fnv.New64a()
	_, _ = sum.Write(meta[pageHeaderSize:metaChecksum])
	if sum.Sum64() != native64(meta[metaChecksum:]) {
		return nil
	}
	return meta
}

func hasSoundMeta(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return readMeta(file, 0) != nil
}

func openPages(file *os.File) (*pages, error) {
	meta, other := readMeta(file, 0), readMeta(file, 1)
	// bbolt would go on with the sound one. If that is the older, a commit is
	// lost, and it may have recorded that a model no longer has some text. A
	// crash does not cause this, since a meta page's content is within one sector.
	if meta == nil || other == nil {
		return nil, broken("a meta page is unreadable, so the last commit may be lost")
	}
	if native64(other[metaTx:]) > native64(meta[metaTx:]) {
		meta = other
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	count := native64(meta[metaPages:])
	if count > uint64(info.Size())/pageSize {
		return nil, broken("the file has %d of its %d bytes", info.Size(), count*pageSize)
	}
	return &pages{file: file, meta: meta, seen: make([]bool, count)}, nil
}

// walkRoot verifies what it takes to read the format version.
func (p *pages) walkRoot() error {
	return p.walk(native64(p.meta[metaRoot:]), 0, &tree{root: true, whole: true})
}

// walkRest verifies the other pages. Unless whole is set, it reads only one leaf of each bucket.
func (p *pages) walkRest(whole bool) error {
	for _, root := range p.trees {
		if err := p.walk(root, 0, &tree{whole: whole}); err != nil {
			return err
		}
	}
	return p.walkFreelist()
}

func (p *pages) claim(id uint64) error {
	if id < 2 || id >= uint64(len(p.seen)) || p.seen[id] {
		return broken("page %d is out of range or used twice", id)
	}
	p.seen[id] = true
	return nil
}

// read claims a page and its overflow, and returns them.
func (p *pages) read(id uint64) ([]byte, error) {
	if err := p.claim(id); err != nil {
		return nil, err
	}
	page := make([]byte, pageSize)
	if _, err := p.file.ReadAt(page, int64(id)*pageSize); err != nil {
		return nil, err
	}
	if native64(page) != id {
		return nil, broken("page %d has another page's number", id)
	}
	overflow := uint64(native32(page[12:]))
	for i := range overflow {
		if err := p.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, overflow*pageSize)...)
	_, err := p.file.ReadAt(page[pageSize:], int64(id+1)*pageSize)
	return page, err
}

type tree struct {
	// root is set for the tree that lists the buckets.
	root, whole bool
	// leafDepth is known, and not zero, once a leaf below a branch has been read.
	leafDepth int
}

func (p *pages) walk(id uint64, depth int, t *tree) error {
	if !t.whole && depth > 0 && depth == t.leafDepth {
		return p.claim(id)
	}
	page, err := p.read(id)
	if err != nil {
		return err
	}
	if native16(page[8:]) != branchPage {
		t.leafDepth = depth
		return p.walkLeaf(page, t.root)
	}
	count, ok := elements(page, 0)
	if !ok || count == 0 || depth == maxDepth {
		return broken("branch page %d is malformed", id)
	}
	for i := range count {
		element := page[pageHeaderSize+i*elementSize:] // position (4), key size (4), page (8)
		if uint64(native32(element))+uint64(native32(element[4:])) > uint64(len(element)) {
			return broken("a key runs past page %d", id)
		}
		if err := p.walk(native64(element[8:]), depth+1, t); err != nil {
			return err
		}
	}
	return nil
}

// elements confirms a page's count by the position of its first key, which
// follows the last element. Too low a count would hide entries without a trace.
func elements(page []byte, positionAt int) (count int, ok bool) {
	count = int(native16(page[10:]))
	page = page[pageHeaderSize:]
	if len(page) < max(count, 1)*elementSize {
		return count, count == 0
	}
	return count, int(native32(page[positionAt:])) == count*elementSize
}

func (p *pages) walkLeaf(page []byte, root bool) error {
	if len(page) < pageHeaderSize || native16(page[8:]) != leafPage {
		return broken("a page is of the wrong kind")
	}
	count, ok := elements(page, 4)
	if !ok {
		return broken("a page miscounts its entries")
	}
	for i := range count {
		element := page[pageHeaderSize+i*elementSize:] // flags, position, key size, value size (4 each)
		start := uint64(native32(element[4:])) + uint64(native32(element[8:]))
		end := start + uint64(native32(element[12:]))
		if end > uint64(len(element)) || native32(element[8:]) == 0 || (native32(element)&bucketEntry != 0) != root {
			return broken("an entry is malformed")
		}
		if root {
			name := element[native32(element[4:]):start]
			if err := p.addBucket(string(name), element[start:end]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pages) addBucket(name string, value []byte) error {
	switch {
	case len(value) < bucketHeaderSize:
		return broken("a bucket is cut short")
	case native64(value) == 0:
		return p.walkLeaf(value[bucketHeaderSize:], false)
	case name == metaBucket:
		return p.walk(native64(value), 0, &tree{whole: true})
	}
	p.trees = append(p.trees, native64(value))
	return nil
}

// walkFreelist also finds a page that is both in use and free, which the next
// commit would overwrite.
func (p *pages) walkFreelist() error {
	page, err := p.read(native64(p.meta[metaFreelist:]))
	if err != nil {
		return err
	}
	count, ids := uint64(native16(page[10:])), page[pageHeaderSize:]
	if count == math.MaxUint16 {
		count, ids = native64(ids), ids[8:]
	}
	if native16(page[8:]) != freelistPage || count > uint64(len(ids))/8 {
		return broken("the list of free pages is malformed")
	}
	for i := range count {
		if err := p.claim(native64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}
