package report

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/text/terminal"
)

// csvColumns fit every kind of row. A row leaves empty what it does not have.
var csvColumns = []string{
	"by", "name", "session", "results", "tokens_in", "tokens_out",
	"markers", "unconfirmed_replies", "expansions", "expansion_tokens",
	"asked_again_tokens", "restored_tokens", "expand_tool_tokens", "net_tokens_saved",
	"tool_output_share_saved", "input_share_saved", "cost_share_saved", "model_calls", "recorded_model_calls",
	"budget_used", "budget_limit", "budget_left", "budget_state",
	"billed_tokens", "billed_cost", "cost_without", "cost_with", "currency", "project", "started",
}

// WriteCSV writes one table, whose first column says what each row is.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := [][]string{csvColumns}
	add := func(by, name, session string, cells []string, limit *Limit) {
		row := make([]string, len(csvColumns))
		copy(row, append([]string{by, inert(name), inert(session)}, cells...))
		if limit != nil {
			standing := append(numbers(limit.Used, limit.Limit, limit.Left), limit.State)
			copy(row[slices.Index(csvColumns, "budget_used"):], standing)
		}
		rows = append(rows, row)
	}
	// addMoney completes the last row.
	addMoney := func(s Spend, more ...string) {
		cells := append(numbers(s.Billed.Tokens()), amount(s.Billed.Cost), amount(s.Cost.Without), amount(s.Cost.With))
		copy(rows[len(rows)-1][slices.Index(csvColumns, "billed_tokens"):], slices.Concat(cells, []string{r.Currency}, more))
	}
	add("total", "", "", r.cells(), nil)
	addMoney(r.spend())
	if r.Estimate != nil {
		add("estimate", "", "", r.Estimate.cells(), nil)
	}
	if r.Today != nil {
		add("today", "", "", nil, r.Today)
	}
	for _, m := range r.Comparison {
		add("method", m.Name, "", m.cells(), nil)
		addMoney(m.spend())
	}
	for _, s := range r.BySession {
		add("session", s.ID, s.ID, s.cells(), s.Spent)
		addMoney(s.spend(), inert(s.Project), moment(s.Started))
		for _, c := range s.Contexts {
			add("context", c.Name, s.ID, c.cells(), c.Fill)
		}
	}
	addGroup := func(by string) func(string, []string) {
		return func(name string, cells []string) { add(by, name, "", cells, nil) }
	}
	eachSorted(r.ByFormat, addGroup("format"))
	eachSorted(r.ByTool, addGroup("tool"))
	eachSorted(r.ByStage, addGroup("stage"))
	eachSorted(r.ByDay, addGroup("day"))
	eachSorted(r.Passed, addGroup("passed_through"))
	for _, result := range r.Largest {
		add("largest", result.Label, result.Session, result.cells(), nil)
	}
	for _, result := range r.Repeated {
		add("most_repeated", result.Label, result.Session, result.cells(), nil)
	}
	for _, by := range Groupings() {
		for _, name := range slices.Sorted(maps.Keys(r.Spending[by])) {
			add("spending_"+string(by), name, "", nil, nil)
			addMoney(r.Spending[by][name])
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func eachSorted[T interface{ cells() []string }](groups map[string]T, visit func(name string, cells []string)) {
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		visit(name, groups[name].cells())
	}
}

func (c Count) cells() []string { return numbers(c.Results, c.TokensIn, c.TokensOut) }

func (t Tally) cells() []string {
	return numbers(t.Results, t.TokensIn, t.TokensOut, t.Markers, t.Unconfirmed,
		t.Expansions, t.ExpansionTokens, t.AskedAgainTokens, t.RestoredTokens, t.ToolTokens, t.NetSaved)
}

func (t Totals) cells() []string {
	cells := t.Tally.cells()
	for _, f := range []Figure{t.Figures.ToolOutput, t.Figures.Input, t.Figures.Cost} {
		cells = append(cells, strconv.FormatFloat(f.Saved, 'f', 4, 64))
	}
	return append(cells, numbers(t.Figures.Calls, t.Figures.RecordedCalls)...)
}

func amount(cost float64) string { return strconv.FormatFloat(cost, 'f', 6, 64) }

func moment(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339)
}

func numbers(all ...int64) (cells []string) {
	for _, n := range all {
		cells = append(cells, strconv.FormatInt(n, 10))
	}
	return cells
}

// inert keeps a spreadsheet from running a cell, even one that splits at
// semicolons, and a terminal from obeying it.
func inert(text string) string {
	parts := strings.Split(terminal.Line(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
