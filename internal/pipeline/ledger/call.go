package ledger

import "github.com/ibid/ibid/internal/pipeline/stored"

// Call is what the latest item with a call id said of that call.
type Call struct {
	Tool, Label   string
	Secret, Edits bool
	Prefixes      *stored.Prefixes
}

func (l *Ledger) noteCall(item *Item) {
	if item.CallId == "" || item.Tool == "" {
		return
	}
	if l.calls == nil {
		l.calls = map[string]Call{}
	}
	// An id may be used again, and which call is then meant cannot be told.
	secret := item.Secret || l.calls[item.CallId].Secret
	l.calls[item.CallId] = Call{
		Tool: item.Tool, Label: item.Label, Secret: secret, Edits: item.Edits, Prefixes: item.Prefixes,
	}
}

// Call describes a result that is shown without its arguments.
func (l *Ledger) Call(id string) Call { return l.calls[id] }
