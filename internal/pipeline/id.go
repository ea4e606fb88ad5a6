package pipeline

import (
	"crypto/rand"
	"math/big"
	"reflect"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/store"
)

// idMaker is a large store, whose ids are longer and lead to their session.
type idMaker interface{ NewID(store.Session) string }

// newID returns an unguessable id. It never starts with zero, which a model or a
// spreadsheet could drop. The store refuses one that is taken.
func (u *update) newID() string {
	if maker, ok := idMakerIn(u.store); ok {
		return maker.NewID(u.key.Session)
	}
	least := new(big.Int).Exp(big.NewInt(10), big.NewInt(dedup.IDDigits-1), nil)
	n, _ := rand.Int(rand.Reader, new(big.Int).Mul(least, big.NewInt(9))) // crypto/rand cannot fail
	return n.Add(n, least).String()
}

// idMakerIn looks through wrappers, since embedding a store hides its other methods.
func idMakerIn(s any) (idMaker, bool) {
	if maker, ok := s.(idMaker); ok {
		return maker, true
	}
	if wrapper := reflect.Indirect(reflect.ValueOf(s)); wrapper.Kind() == reflect.Struct {
		if inner := wrapper.FieldByName("Store"); inner.IsValid() {
			return idMakerIn(inner.Interface())
		}
	}
	return nil, false
}
