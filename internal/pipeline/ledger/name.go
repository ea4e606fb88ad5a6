package ledger

import (
	"github.com/dustin/go-humanize"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

type name struct {
	kind  int32
	label string
}

func (i *Item) name() name { return name{i.Kind, i.Label} }

// Name is what a marker calls a held item. It says which, where several fit.
func (l *Ledger) Name(item *Item) string {
	which := ""
	if l.namesakes[item.name()] > 1 {
		which = humanize.Ordinal(item.rank) + " "
	}
	switch ibidv1.ItemKind(item.Kind) {
	case ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT:
		return "your " + which + item.Label + " call"
	case ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE:
		return "the user's " + which + "message"
	case ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE:
		return "your " + which + "message"
	default:
		return which + item.Label
	}
}
