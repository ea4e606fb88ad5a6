package ledger

import (
	"slices"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

type name struct {
	kind  int32
	label string
}

func (i *Item) name() name { return name{i.Kind, i.Label} }

// countedBack are the words for an item that so many namesakes follow. They count back from
// the marker, so they stay true when older items leave the context.
var countedBack = []string{"previous ", "2nd previous ", "3rd previous "}

// Clues are what a reader can tell items apart by, besides their names.
type Clues struct {
	// Misleads reports whether the marker's quote fits other text in this item.
	Misleads func(*Item) bool
	// Opening returns an item's first words, or "".
	Opening func(*Item) string
}

// Name is what a marker calls a held item. It reports false if a reader could not tell the
// item from its namesakes.
func (l *Ledger) Name(item *Item, clues Clues) (string, bool) {
	namesakes := l.namesakes[item.name()]
	later := len(namesakes) - 1 - slices.Index(namesakes, item)
	// A reply that is on its way may arrive before the marker, and its text is not at hand.
	isAlike := func(pending *Item) bool { return pending.name() == item.name() }
	if slices.ContainsFunc(l.OnTheirWay(), isAlike) {
		return "", false
	}
	others := slices.DeleteFunc(slices.Clone(namesakes), func(other *Item) bool { return other == item })
	switch {
	case len(others) == 0:
		return item.called("", ""), true
	case later == 0:
		return item.called("the ", countedBack[0]), true
	case !slices.ContainsFunc(others, clues.Misleads):
		return item.called("an ", "earlier "), true
	case later < len(countedBack):
		return item.called("the ", countedBack[later]), true
	}
	opening := clues.Opening(item)
	opensAlike := func(other *Item) bool { return clues.Opening(other) == opening }
	if opening == "" || item.Is(stored.ToolInput) || slices.ContainsFunc(others, opensAlike) {
		return "", false
	}
	return item.called("the ", "") + ` that begins "` + opening + `"`, true
}

// called puts which into the item's name. Only a result's name takes an article.
func (i *Item) called(article, which string) string {
	switch stored.Kind(i.Kind) {
	case stored.ToolInput:
		return "your " + which + i.Label + " call"
	case stored.UserMessage:
		return "the user's " + which + "message"
	case stored.AssistantMessage:
		return "your " + which + "message"
	}
	return article + which + i.Label
}
