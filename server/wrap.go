package server

import "github.com/ibid/ibid/store"

// withOptionsOf leaves a store its say in ids and its totals, which its wrapper would hide.
func withOptionsOf(inner, wrapper store.Store) store.Store {
	maker, makesIDs := inner.(store.IDMaker)
	totaler, keepsTotals := inner.(store.Totaler)
	switch {
	case makesIDs && keepsTotals:
		return struct {
			store.Store
			store.IDMaker
			store.Totaler
		}{wrapper, maker, totaler}
	case makesIDs:
		return struct {
			store.Store
			store.IDMaker
		}{wrapper, maker}
	case keepsTotals:
		return struct {
			store.Store
			store.Totaler
		}{wrapper, totaler}
	}
	return wrapper
}
