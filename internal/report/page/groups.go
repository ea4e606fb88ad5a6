package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
)

const unnamed = "(unnamed)"

// group names the sessions or results behind a table's row, by the table's first column and
// the row's name, as in "tool:Read". The page can show only those of one group.
func group(column, name string) string { return column + ":" + cmp.Or(name, unnamed) }

func groupsOfResult(entry *timeline.Entry) []string {
	groups := []string{group("tool", entry.Tool)}
	if reason := reasonOf(entry); reason != "" {
		groups = append(groups, group("reason", reason))
	}
	if !entry.Credited {
		return groups
	}
	if entry.Reply.GetTokensFoldable() > 0 {
		groups = append(groups, group("stage", "dedup (estimate)"))
	}
	for _, stage := range entry.Reply.GetStages() {
		groups = append(groups, group("stage", stage.GetName()))
	}
	return groups
}

func groupsOfCall(terms timeline.Terms) []string {
	day, month := report.Undated, report.Undated
	if !terms.At.IsZero() {
		day = budget.DayOf(terms.At)
		month = day[:len("2006-01")]
	}
	return []string{group("day", day), group("month", month), group("model", price.Canonical(terms.Model))}
}

// groupsOfSession includes those of its results.
func groupsOfSession(s Session) []string {
	groups := map[string]bool{}
	add := func(names ...string) {
		for _, name := range names {
			groups[name] = true
		}
	}
	add(group("project", s.Summary.ProjectName()), group("format", s.Summary.Format))
	for _, c := range s.Timeline.Contexts {
		for _, entry := range c.Entries {
			if timeline.IsResult(entry.Item) {
				add(groupsOfResult(entry)...)
			}
		}
		for _, call := range c.Calls {
			add(groupsOfCall(call.Terms)...)
		}
		for _, bill := range c.Bills {
			add(groupsOfCall(bill.Terms)...)
		}
	}
	return slices.Sorted(maps.Keys(groups))
}
