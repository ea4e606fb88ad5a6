package pipeline

import lru "github.com/hashicorp/golang-lru/v2"

const (
	maxHandled = 4096
	// uniqueIDBytes is the length from which a call id is random, and not a count such as "call_0".
	uniqueIDBytes = 16
)

// handled remembers the results that plugins were just answered for. A proxy behind such
// a host sees them a moment later, and must not process them a second time.
type handled struct {
	recent *lru.Cache[handledKey, struct{}]
}

type handledKey struct{ tenant, callID, digest string }

// keyOfHandled goes by the id alone if it can, since a host may wrap a result after its plugin.
func keyOfHandled(tenant, callID string, digest []byte) handledKey {
	if len(callID) >= uniqueIDBytes {
		digest = nil
	}
	return handledKey{tenant: tenant, callID: shortID(callID), digest: string(digest)}
}

func (h handled) note(tenant, callID string, digest []byte) {
	h.recent.Add(keyOfHandled(tenant, callID, digest), struct{}{})
}

func (h handled) has(tenant, callID string, digest []byte) bool {
	return h.recent.Contains(keyOfHandled(tenant, callID, digest))
}
