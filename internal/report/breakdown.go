package report

import (
	"time"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

// shortCacheLife is the least time for which any provider keeps its cache.
const shortCacheLife = 5 * time.Minute

// Breakdown says where the billed cost went. Its parts add up to that cost, and its misses to one part.
type Breakdown struct {
	Parts  map[string]Amount `json:"parts"`
	Misses map[string]Amount `json:"cache_misses"`
}

// Amount is what some calls paid for one thing.
type Amount struct {
	Calls int64   `json:"calls"`
	Cost  float64 `json:"cost"`
}

func (a *Amount) add(other Amount) {
	a.Calls += other.Calls
	a.Cost += other.Cost
}

// term is a key in the JSON, and its words for a person.
type term struct{ key, words string }

var (
	promptParts = map[timeline.Part]term{
		timeline.Prefix:   {"fixed_prefix", "Fixed prefix: system prompt, tools, instructions"},
		timeline.Results:  {"tool_results", "Tool results"},
		timeline.Inputs:   {"tool_inputs", "The model's tool inputs"},
		timeline.Messages: {"messages", "User and assistant text"},
		timeline.Unseen:   {"unseen", "Thinking, and text that was not recorded"},
	}
	outputPart = term{"output", "Output"}
	asidePart  = term{"other_calls", "Other calls, such as titles and summaries"}
	missPart   = term{"cache_misses", "Paying again after a cache miss"}

	afterIbid    = term{"changed_by_ibid", "ibid changed the history"}
	afterBatch   = term{"retired", "ibid retired old results"}
	afterModel   = term{"model_changed", "the model changed"}
	afterPause   = term{"pause", "a pause of over 5 minutes"}
	afterLoss    = term{"history_changed", "the history was compacted or trimmed"}
	afterUnknown = term{"unknown", "no cause is recorded"}
)

func newBreakdown() Breakdown {
	return Breakdown{Parts: map[string]Amount{}, Misses: map[string]Amount{}}
}

func (b Breakdown) merge(other Breakdown) {
	addAll(b.Parts, other.Parts)
	addAll(b.Misses, other.Misses)
}

func (b Breakdown) add(bill timeline.Bill, rates price.Rates) {
	charge := func(part term, cost float64) {
		if cost > 0 {
			addTo(b.Parts, part.key, Amount{1, cost})
		}
	}
	if bill.Aside {
		charge(asidePart, rates.Cost(bill.Tokens(bill.Prompt, bill.Output)))
		return
	}
	charge(outputPart, rates.Cost(price.Tokens{Output: bill.Output}))
	parts, miss := divide(bill, rates)
	for part, cost := range parts {
		charge(promptParts[timeline.Part(part)], cost)
	}
	charge(missPart, miss)
	if miss > 0 {
		addTo(b.Misses, causeOfMiss(bill).key, Amount{1, miss})
	}
}

// divide shares out a prompt's cost. What the cache had, or should have had, is charged to its
// parts at the price of reading. The miss is what was paid for it beyond that.
func divide(bill timeline.Bill, rates price.Rates) (costs timeline.Parts, miss float64) {
	read := rates.CacheRead / 1e6
	fresh := bill.Prompt
	fresh.CacheRead = 0
	written := rates.Cost(bill.Tokens(fresh, 0)) / float64(max(fresh.Total(), 1))
	missed := min(bill.Missed, fresh.Total())
	if written <= read {
		missed = 0
	}
	carried := carriedParts(bill, float64(bill.CacheRead+missed))
	for part, tokens := range bill.Parts {
		costs[part] = carried[part]*read + (tokens-carried[part])*written
	}
	return costs, float64(missed) * (written - read)
}

// carriedParts says which of a prompt's tokens the known ones are: the prefix, then
// what the turn before had too, and then any others.
func carriedParts(bill timeline.Bill, known float64) (carried timeline.Parts) {
	var shared timeline.Parts
	for part := range shared {
		shared[part] = min(bill.Parts[part], bill.Before[part])
	}
	prefix := timeline.Parts{timeline.Prefix: bill.Parts[timeline.Prefix]}
	for _, limit := range []timeline.Parts{prefix, shared, bill.Parts} {
		var room timeline.Parts
		for part := range room {
			room[part] = max(limit[part]-carried[part], 0)
		}
		if room.Total() == 0 {
			continue
		}
		share := min(max(known-carried.Total(), 0)/room.Total(), 1)
		for part := range room {
			carried[part] += share * room[part]
		}
	}
	return carried
}

func causeOfMiss(bill timeline.Bill) term {
	switch {
	case bill.ChangedHistory:
		return afterIbid
	case bill.AfterBatch:
		return afterBatch
	case bill.ModelChanged:
		return afterModel
	case bill.AfterLoss:
		return afterLoss
	case bill.Idle > shortCacheLife:
		return afterPause
	}
	return afterUnknown
}

// BillRow is one line of the breakdown. A cause of misses is a part of the row before it.
type BillRow struct {
	Words   string
	Cost    float64
	Share   float64
	IsCause bool
}

// BillRows returns the parts of the bill that cost anything, and then the causes of its misses.
func (r *Report) BillRows() (rows []BillRow) {
	var parts []term
	for part := range len(promptParts) {
		parts = append(parts, promptParts[timeline.Part(part)])
	}
	for _, part := range append(parts, outputPart, asidePart, missPart) {
		if amount, found := r.Bill.Parts[part.key]; found {
			rows = append(rows, BillRow{part.words, amount.Cost, amount.Cost / r.Billed.Cost, false})
		}
	}
	for _, cause := range []term{afterPause, afterLoss, afterModel, afterBatch, afterIbid, afterUnknown} {
		if amount, found := r.Bill.Misses[cause.key]; found {
			words := cause.words + " (" + terminal.Number(amount.Calls) + ")"
			rows = append(rows, BillRow{words, amount.Cost, amount.Cost / r.Billed.Cost, true})
		}
	}
	return rows
}

func (r *Report) breakdown() Section {
	s := newSection("Where the bill went", "part", "cost", "share")
	for _, row := range r.BillRows() {
		if row.IsCause {
			row.Words = "· " + row.Words
		}
		s.add(row.Words, r.Money(row.Cost), percent(row.Share))
	}
	return s
}
