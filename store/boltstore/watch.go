package boltstore

import "github.com/ibid/ibid/store"

// A watch notes what writers use while a tenant is being collected. It may note
// more, when a transaction fails. A nil watch notes nothing.
type watch struct {
	tenant     string
	chunks     map[store.Address]bool
	references map[string]bool
	// sessions were written since the collection last took them.
	sessions map[sessionKeys]bool
}

func newWatch(tenant string) *watch {
	return &watch{tenant, map[store.Address]bool{}, map[string]bool{}, map[sessionKeys]bool{}}
}

func (w *watch) committed(c store.Commit, addresses []store.Address) {
	if w == nil || w.tenant != c.Key.Session.Tenant {
		return
	}
	w.sessions[keysOf(c.Key.Session)] = true
	mark(w.chunks, addresses)
	for _, ref := range c.References {
		w.used(w.tenant, ref)
	}
}

func (w *watch) used(tenant string, ref store.Reference) {
	if w != nil && w.tenant == tenant {
		w.references[ref.ID] = true
		mark(w.chunks, ref.Chunks)
	}
}

func (w *watch) takeSessions() map[sessionKeys]bool {
	taken := w.sessions
	w.sessions = map[sessionKeys]bool{}
	return taken
}

func mark(set map[store.Address]bool, addresses []store.Address) {
	for _, address := range addresses {
		set[address] = true
	}
}
