package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Line is the report for a status bar.
func (r *Report) Line() string {
	var parts []string
	if len(r.BySession) == 1 {
		session := r.BySession[0]
		totals, _ := session.Shown()
		parts = append(parts, fmt.Sprintf("%s %s (%s of tool output)",
			session.savedVerb(), Short(totals.NetSaved), share(totals.Figures.ToolOutput)))
		if fill := session.fill(); fill != nil {
			parts = append(parts, "context "+amountsInBrief(fill.gauge(budget.Context, "", "")))
		}
	}
	gauges := r.gauges()
	hasBills := slices.ContainsFunc(gauges, func(g budget.Gauge) bool { return g.Measure == budget.Cost })
	for _, g := range gauges {
		// Text stands in for the day's cost where no provider's usage is known.
		isToday := g.Span == budget.Day && (g.Measure == budget.Cost || !hasBills)
		isOthers := g.Session != "" && len(r.BySession) != 1
		if g.Span != budget.Context && !isOthers && (g.Limit > 0 || isToday) {
			parts = append(parts, inBrief(g))
		}
	}
	return joinLine(parts)
}

// HostFigures are what a host itself says of a session. Zero is not known.
type HostFigures struct {
	// Fill and Window are in tokens, system prompt included.
	Fill, Window int64
	Dollars      float64
}

// SessionLine is for a host's status line: the session's fill, cost and saving, and the budgets that
// need attention. The report may be empty, or have no session yet.
func (r *Report) SessionLine(host HostFigures) string {
	session := &Session{}
	if len(r.BySession) == 1 {
		session = r.BySession[0]
	}
	var parts []string
	fill := session.fill()
	if host.Fill == 0 && fill != nil {
		host.Fill, host.Window = fill.Used, cmp.Or(host.Window, fill.Limit)
	}
	switch {
	case host.Fill > 0 && host.Window > 0:
		percent := 100 * float64(host.Fill) / float64(host.Window)
		parts = append(parts, fmt.Sprintf("context %s/%s (%.0f%%)", Short(host.Fill), Short(host.Window), percent))
	case host.Fill > 0:
		parts = append(parts, "context "+Short(host.Fill))
	}
	// Budgets go by ibid's own figure, so that comes first.
	switch {
	case session.Billed.Requests > 0:
		parts = append(parts, "cost "+r.Money(session.Billed.Cost))
	case host.Dollars > 0:
		parts = append(parts, "cost "+price.Format(host.Dollars, price.Dollar))
	}
	if session.ID != "" {
		parts = append(parts, r.saving(session))
	}
	// The host's window is shown already, and is no limit of the user's.
	if fill != nil && fill.pressing() && fill.Limit != host.Window {
		parts = append(parts, "fill "+amountsInBrief(fill.gauge(budget.Context, "", "")))
	}
	for _, g := range budget.Pressing(r.gauges()) {
		if g.Span != budget.Context {
			parts = append(parts, inBrief(g))
		}
	}
	return joinLine(parts)
}

// saving is in money only if the providers' usage bears that out.
func (r *Report) saving(session *Session) string {
	totals, _ := session.Shown()
	words := session.savedVerb() + " " + Short(totals.NetSaved) + " tokens"
	if session.RecordedUsage {
		cost := totals.Figures.Cost
		words += " (" + r.Money(cost.Without-cost.With) + ")"
	}
	return words
}

func joinLine(parts []string) string {
	if len(parts) == 0 {
		return "ibid"
	}
	return terminal.Line("ibid: " + strings.Join(parts, " | "))
}

func (s *Session) savedVerb() string {
	if _, estimated := s.Shown(); estimated {
		return "would save about"
	}
	return "saved"
}

// fill is that of the session's main context, or nil.
func (s *Session) fill() *Limit {
	for _, c := range s.Contexts {
		if c.Name == "main" || len(s.Contexts) == 1 {
			return c.Fill
		}
	}
	return nil
}

func inBrief(g budget.Gauge) string {
	counted := map[budget.Measure]string{budget.BilledTokens: "billed tokens ", budget.TextTokens: "new text "}[g.Measure]
	span := map[string]string{budget.Session: "session", budget.Day: "today", budget.Month: "month"}[g.Span]
	return counted + span + " " + amountsInBrief(g)
}

func amountsInBrief(g budget.Gauge) string {
	format := func(amount float64) string { return Short(int64(amount)) }
	if g.Measure == budget.Cost {
		format = g.Format
	}
	words := format(g.Used)
	if g.Limit > 0 {
		words += "/" + format(g.Limit)
	}
	if g.State.Level() > 0 {
		words += " " + strings.ToUpper(string(g.State))
	}
	return words
}

// Short writes a count to three digits, as in 12.3k.
func Short(n int64) string {
	amount := float64(n)
	for _, unit := range []string{"", "k", "M"} {
		if -999.5 < amount && amount < 999.5 {
			return fmt.Sprintf("%.3g%s", amount, unit)
		}
		amount /= 1000
	}
	return fmt.Sprintf("%.3gG", amount)
}
