package boltstore

import "github.com/ibid/ibid/store"

// maxRecent is how many new addresses wait in a tenant's counters before they go
// into the index together, so that most commits write none of its pages. With
// many more, the meta bucket would no longer be inline.
const maxRecent = 48

// sequence finds the body that an address leads to.
func (t tables) sequence(tenant string, address store.Address) (sequence uint64, found bool, err error) {
	n, err := t.counters(tenant)
	if err != nil {
		return 0, false, err
	}
	wanted := string(encode(uint64(address)))
	sequence = uint64(n.sequence)
	for end := len(n.recent); end >= numberSize; end, sequence = end-numberSize, sequence-1 {
		if n.recent[end-numberSize:end] == wanted {
			return sequence, true, nil
		}
	}
	return number(t.index.get(addressKey(tenant, address)))
}

func (t tables) hasChunk(tenant string, address store.Address) bool {
	_, found, _ := t.sequence(tenant, address)
	return found
}

// addAddress gives b the next sequence.
func (t tables) addAddress(tenant string, b body, n *counters) error {
	replaces := b.sequence != 0 || t.index.has(addressKey(tenant, b.Address))
	if !replaces {
		n.Chunks++
	}
	n.sequence++
	n.recent += string(encode(uint64(b.Address)))
	// A collection must not find the entry that is replaced, and count it as a chunk.
	if replaces || len(n.recent) > maxPacked*numberSize {
		return t.indexRecent(tenant, n)
	}
	return nil
}

// settle indexes the newest bodies once there are enough of them, and leaves them to be packed.
func (b *batch) settle(tenant string, n *counters) error {
	if len(n.recent) < maxRecent*numberSize {
		return nil
	}
	b.settled = append(b.settled, lot{tenant: tenant, first: n.firstRecent(), last: uint64(n.sequence)})
	return b.indexRecent(tenant, n)
}

func (n *counters) firstRecent() uint64 {
	return uint64(n.sequence) - uint64(len(n.recent)/numberSize) + 1
}

func (t tables) indexRecent(tenant string, n *counters) error {
	first := n.firstRecent()
	for i, address := range appendAddresses(nil, []byte(n.recent)) {
		if err := t.index.put(addressKey(tenant, address), encode(first+uint64(i))); err != nil {
			return err
		}
	}
	n.recent = ""
	return nil
}
