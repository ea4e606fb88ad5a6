package ledger

import (
	"github.com/dustin/go-humanize"

	"github.com/ibid/ibid/internal/pipeline/stored"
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
	switch stored.Kind(item.Kind) {
	case stored.ToolInput:
		return "your " + which + item.Label + " call"
	case stored.UserMessage:
		return "the user's " + which + "message"
	case stored.AssistantMessage:
		return "your " + which + "message"
	default:
		return which + item.Label
	}
}
