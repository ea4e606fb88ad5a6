package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/text/terminal"
)

const noLimit = "none"

// Budgets is where a service's budgets stand now, whatever the report's dates.
type Budgets struct {
	// Today and Month add up what providers billed, forgotten sessions included.
	Today budget.Bill `json:"billed_today"`
	Month budget.Bill `json:"billed_this_month"`
	// Limits has those that are set on the day and the month, and on the report's one session.
	// Of several sessions, it has the limits that have come to need attention today.
	Limits []budget.Gauge `json:"limits"`
	// Action is what happens while one is passed.
	Action config.BudgetAction `json:"action"`
}

// Limit is where a budget on text stands. It counts each text once, as it enters a context.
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
	limit := &Limit{Used: int64(use.Fill + use.Session + use.Day), State: noLimit}
	for _, assessed := range budget.Assess(limits, use) {
		if assessed.Name == name {
			limit.Limit = int64(assessed.Tokens)
			limit.Left = max(limit.Limit-limit.Used, 0)
			limit.State = string(assessed.State)
		}
	}
	return limit
}

func (l *Limit) pressing() bool { return budget.State(l.State).Level() > 0 }

func (l *Limit) gauge(span, session, context string) budget.Gauge {
	return budget.Gauge{
		Span: span, Measure: budget.TextTokens, Session: session, Context: context,
		Used: float64(l.Used), Limit: float64(l.Limit), State: budget.State(l.State),
	}
}

// billedGauges returns the limits on what was billed, and the cost of the day and the month even without one.
func (r *Report) billedGauges() []budget.Gauge {
	if r.Budgets == nil {
		return nil
	}
	gauges := slices.DeleteFunc(slices.Clone(r.Budgets.Limits), func(g budget.Gauge) bool {
		return g.Measure == budget.TextTokens
	})
	addCost := func(span string, bill budget.Bill) {
		isLimited := slices.ContainsFunc(gauges, func(g budget.Gauge) bool {
			return g.Span == span && g.Measure == budget.Cost
		})
		if !isLimited && r.Budgets.Month.Tokens > 0 {
			gauges = append(gauges, budget.Gauge{Span: span, Measure: budget.Cost, Currency: r.Currency, Used: bill.Cost})
		}
	}
	addCost(budget.Day, r.Budgets.Today)
	addCost(budget.Month, r.Budgets.Month)
	return gauges
}

// gauges returns all that stand in the latest session, and of the others those that need attention.
// Some have no limit.
func (r *Report) gauges() []budget.Gauge {
	gauges := r.billedGauges()
	if r.Today != nil {
		gauges = append(gauges, r.Today.gauge(budget.Day, "", ""))
	}
	for i, session := range r.BySession[:min(len(r.BySession), maxRows)] {
		add := func(l *Limit, span, context string) {
			if l != nil && (i == 0 || l.pressing()) {
				gauges = append(gauges, l.gauge(span, session.ID, context))
			}
		}
		add(session.Spent, budget.Session, "")
		for _, c := range session.Contexts {
			add(c.Fill, budget.Context, c.Name)
		}
	}
	return gauges
}

func (r *Report) budgets() Section {
	s := newSection("Budgets (new text is in tokens, each counted once, and is far less than is billed)",
		"budget", "used", "limit", "left", "state")
	for _, g := range r.gauges() {
		if g.Limit == 0 {
			s.add(g.Name(), g.Format(g.Used), noLimit, "", "")
			continue
		}
		s.add(g.Name(), g.Format(g.Used), g.Format(g.Limit), g.Format(max(g.Limit-g.Used, 0)), string(g.State))
	}
	return s
}

// budgetLines are the summary's words on budgets, at most three lines: what was spent today, and
// the limits that need attention most.
func (r *Report) budgetLines() (lines []string) {
	const most = 3
	if r.Budgets != nil && r.Budgets.Month.Tokens > 0 {
		lines = append(lines, r.BilledLine())
	}
	pressing := budget.Pressing(r.gauges())
	for _, g := range pressing[:min(len(pressing), most-len(lines))] {
		lines = append(lines, g.Sentence())
	}
	return lines
}

// BilledLine says what providers billed today and this month.
func (r *Report) BilledLine() string {
	b := cmp.Or(r.Budgets, &Budgets{})
	return fmt.Sprintf("Spent today in all sessions: %s for %s billed tokens. This month: %s.",
		r.Money(b.Today.Cost), terminal.Number(b.Today.Tokens), r.Money(b.Month.Cost))
}
