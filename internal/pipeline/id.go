package pipeline

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/store"
)

const (
	maxIDBytes = 128
	// receiptLength gives 80 random bits, for a name that only one context must tell apart.
	receiptLength = 16
)

// newMarkerID returns an unguessable id. It never starts with zero, which a model or a
// spreadsheet could drop. The store refuses one that is taken.
func (t *txn) newMarkerID() string {
	if maker, ok := t.store.(store.IDMaker); ok {
		return maker.NewID(t.key.Session)
	}
	least := new(big.Int).Exp(big.NewInt(10), big.NewInt(dedup.IDDigits-1), nil)
	n, _ := rand.Int(rand.Reader, new(big.Int).Mul(least, big.NewInt(9))) // crypto/rand cannot fail
	return n.Add(n, least).String()
}

func newReceipt() string { return rand.Text()[:receiptLength] }

// shortID makes an id that the caller chose fit to record, without refusing the
// evidence it came in.
func shortID(id string) string {
	if len(id) <= maxIDBytes && utf8.ValidString(id) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])
}

// shortPath keeps the end of a long path, which has the folder's name.
func shortPath(path string) string {
	const maxBytes = 256
	return strings.ToValidUTF8(path[max(len(path)-maxBytes, 0):], "")
}

func digestOf(text []byte) []byte {
	digest := sha256.Sum256(text)
	return shortDigest(digest[:])
}

// shortDigest is what is kept of a SHA-256. Digests do not compress, and every item has one.
func shortDigest(digest []byte) []byte {
	if len(digest) != sha256.Size {
		return digest
	}
	return digest[:sha256.Size/2]
}
