package report

import (
	"cmp"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Limit is where a budget stands.
type Limit struct {
	Used int64 `json:"used_tokens"`
	// Limit and Left are zero, and State is "none", if there is no limit. Else State
	// is "ok", "warning" or "passed".
	Limit int64  `json:"limit_tokens"`
	Left  int64  `json:"left_tokens"`
	State string `json:"state"`
}

// LimitOf says where the limit with this name stands. use has only its amount.
func LimitOf(name string, limits config.Budget, use budget.Use) *Limit {
	limit := &Limit{Used: int64(use.Fill + use.Session + use.Day), State: "none"}
	for _, assessed := range budget.Assess(limits, use) {
		if assessed.Name == name {
			limit.Limit = int64(assessed.Tokens)
			limit.Left = max(limit.Limit-limit.Used, 0)
			limit.State = string(assessed.State)
		}
	}
	return limit
}

// budgets lists all that stand in one session, and otherwise those that need attention.
func (r *Report) budgets() Section {
	s := newSection("Budgets, in tokens", "budget", "used", "limit", "left", "state")
	add := func(name string, l *Limit, always bool) {
		switch {
		case l == nil || !always && !l.pressing():
		case l.Limit == 0:
			s.add(name, terminal.Number(l.Used), "none", "", "")
		default:
			s.add(name, terminal.Number(l.Used), terminal.Number(l.Limit), terminal.Number(l.Left), l.State)
		}
	}
	add("spent today", r.Today, true)
	for i, session := range r.BySession[:min(len(r.BySession), maxRows)] {
		of := ""
		if len(r.BySession) > 1 {
			of = " in " + session.ID
		}
		add("spent"+cmp.Or(of, " in the session"), session.Spent, i == 0)
		for _, c := range session.Contexts {
			add("fill of "+c.Name+of, c.Fill, i == 0)
		}
	}
	return s
}

func (l *Limit) pressing() bool { return l.State == "warning" || l.State == "passed" }

// budgetLines are the summary's words on budgets: at most three lines, for those that need attention.
func (r *Report) budgetLines() (lines []string) {
	const most = 3
	for _, row := range r.budgets().Rows {
		used, limit, state := row.Cells[0], row.Cells[1], row.Cells[3]
		if (state == string(budget.Warning) || state == string(budget.Passed)) && len(lines) < most {
			lines = append(lines, terminal.Line("Budget "+state+": "+row.Name+" is "+used+" of "+limit+" tokens."))
		}
	}
	return lines
}
