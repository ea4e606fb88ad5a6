package boltstore

import "github.com/ibid/ibid/store"

// turns notes, for each tenant, where in its newest bodies one context took over from another.
// It only guides where packs end, so it need not outlast the process or follow a rollback.
type turns map[string]*tenantTurns

type tenantTurns struct {
	last      store.Key
	sequences []uint64
}

func (t turns) note(key store.Key, sequence uint64) {
	own := t[key.Session.Tenant]
	if own == nil {
		own = &tenantTurns{}
		t[key.Session.Tenant] = own
	}
	if own.last != key {
		own.last = key
		own.sequences = append(own.sequences, sequence)
	}
}

// take returns and forgets the turns up to the end of l.
func (t turns) take(l lot) (sequences []uint64) {
	own := t[l.tenant]
	for own != nil && len(own.sequences) > 0 && own.sequences[0] <= l.last {
		sequences = append(sequences, own.sequences[0])
		own.sequences = own.sequences[1:]
	}
	return sequences
}
