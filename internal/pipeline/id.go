package pipeline

import (
	"crypto/rand"
	"math/big"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/store"
)

// newID returns an unguessable id. It never starts with zero, which a model or a
// spreadsheet could drop. The store refuses one that is taken.
func (u *update) newID() string {
	if maker, ok := u.store.(store.IDMaker); ok {
		return maker.NewID(u.key.Session)
	}
	least := new(big.Int).Exp(big.NewInt(10), big.NewInt(dedup.IDDigits-1), nil)
	n, _ := rand.Int(rand.Reader, new(big.Int).Mul(least, big.NewInt(9))) // crypto/rand cannot fail
	return n.Add(n, least).String()
}
