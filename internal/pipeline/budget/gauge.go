package budget

import (
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Measure is what a limit counts. With its span, it makes the limit's key in the config.
type Measure string

// The measures.
const (
	Cost         Measure = "cost"
	BilledTokens Measure = "billed_tokens"
	// TextTokens counts each text once, as it enters a context.
	TextTokens Measure = "tokens"
)

// Gauge is a limit of any measure that is set, as people and their scripts are told of it.
type Gauge struct {
	// Span is Context, Session, Day or Month.
	Span    string  `json:"span"`
	Measure Measure `json:"measure"`
	// Session is set if the span is a session or a context, and Currency if the measure is Cost.
	Session  string  `json:"session,omitempty"`
	Context  string  `json:"context,omitempty"`
	Currency string  `json:"currency,omitempty"`
	Used     float64 `json:"used"`
	Limit    float64 `json:"limit"`
	State    State   `json:"state"`
}

// Key is the limit's key in the config.
func (g Gauge) Key() string { return "budget." + g.Span + "_" + string(g.Measure) }

// Name says what is counted, as in "cost today".
func (g Gauge) Name() string {
	counted := map[Measure]string{Cost: "cost", BilledTokens: "billed tokens", TextTokens: "new text"}[g.Measure]
	switch g.Span {
	case Context:
		return "fill of " + g.Context + " in session " + g.Session
	case Session:
		return counted + " of session " + g.Session
	case Day:
		return counted + " today"
	}
	return counted + " this month"
}

// Format writes an amount of the gauge's measure.
func (g Gauge) Format(amount float64) string {
	if g.Measure == Cost {
		return price.Format(amount, g.Currency)
	}
	return terminal.Number(int64(amount))
}

// Amounts is what is used of the limit, as in "$4.20 of $5.00".
func (g Gauge) Amounts() string {
	amounts := g.Format(g.Used) + " of " + g.Format(g.Limit)
	if g.Measure == TextTokens {
		amounts += " tokens"
	}
	return amounts
}

// Sentence says all of it in one line that is safe to print.
func (g Gauge) Sentence() string {
	return terminal.Line(fmt.Sprintf("Budget %s: %s, %s.", g.State, g.Name(), g.Amounts()))
}

// Pressing returns the gauges that need attention, those that are passed first.
func Pressing(gauges []Gauge) []Gauge {
	pressing := slices.DeleteFunc(slices.Clone(gauges), func(g Gauge) bool { return g.State.Level() == 0 })
	slices.SortStableFunc(pressing, func(a, b Gauge) int { return b.State.Level() - a.State.Level() })
	return pressing
}

// Worst returns the most pressing state among the gauges.
func Worst(gauges []Gauge) State {
	if pressing := Pressing(gauges); len(pressing) > 0 {
		return pressing[0].State
	}
	return OK
}

// OfText returns the gauges of a context's limits on text. The host's window is no limit of the user's.
func OfText(limits config.Budget, use Use, session, context string) (gauges []Gauge) {
	use.Window = 0
	for _, limit := range Assess(limits, use) {
		g := Gauge{
			Span: limit.Name, Measure: TextTokens,
			Used: float64(limit.Used), Limit: float64(limit.Tokens), State: limit.State,
		}
		if limit.Name != Day {
			g.Session = session
		}
		if limit.Name == Context {
			g.Context = context
		}
		if limit.Name == Day || session != "" {
			gauges = append(gauges, g)
		}
	}
	return gauges
}

// OfBills returns the gauges of the limits on what was billed. With no session, it leaves out a session's.
func OfBills(c *config.Config, bills Bills, session string) (gauges []Gauge) {
	limits := c.Budget
	add := func(g Gauge, bill Bill, cost config.Amount, tokens uint64, warnPercent uint8) {
		inMoney, inTokens := g, g
		inMoney.Measure, inMoney.Used, inMoney.Limit = Cost, bill.Cost, float64(cost)
		inMoney.Currency = string(c.Prices.Currency)
		inTokens.Measure, inTokens.Used, inTokens.Limit = BilledTokens, float64(bill.Tokens), float64(tokens)
		for _, g := range []Gauge{inMoney, inTokens} {
			if g.Limit > 0 {
				g.State = stateOf(g.Used, g.Limit, warnPercent)
				gauges = append(gauges, g)
			}
		}
	}
	if session != "" {
		add(Gauge{Span: Session, Session: session},
			bills.Session, limits.SessionCost, limits.SessionBilledTokens, limits.SessionWarnPercent)
	}
	add(Gauge{Span: Day}, bills.Day, limits.DayCost, limits.DayBilledTokens, limits.DayWarnPercent)
	add(Gauge{Span: Month}, bills.Month, limits.MonthCost, limits.MonthBilledTokens, limits.MonthWarnPercent)
	return gauges
}
