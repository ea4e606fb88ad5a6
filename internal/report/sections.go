package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/text/terminal"
)

// maxRows is how many rows of a long list a person is shown.
const maxRows = 12

// Section is one table for a person, on a terminal or a page.
type Section struct {
	// Columns begins with what the rows are.
	Columns []string
	Rows    []Row
	Title   string
}

// Row is a name and its cells. Before and After, where set, are amounts to draw.
type Row struct {
	Name          string
	Cells         []string
	Before, After int64
	// Result is set if the row is about one.
	Result *Result
}

var (
	tallyColumns  = []string{"results", "tokens in", "tokens out", "net saved"}
	figureColumns = []string{"tool output", "all input", "cost"}
)

// Sections returns every table that has a row.
func (r *Report) Sections() []Section {
	return slices.DeleteFunc([]Section{
		r.budgets(), r.holdout(), r.breakdown(), r.spendingBy(ByProject, maxRows), r.spendingBy(ByModel, maxRows),
		r.spendingBy(ByMonth, maxRows), r.spendingBy(ByDay, maxRows),
		r.settings(), r.comparison(), r.comparisonByFormat(), r.tools(), r.stages(), r.days(), r.account(), r.billed(),
		r.passed(), results("Largest results", r.Largest), results("Most repeated calls", r.Repeated), r.tokenizers(),
		r.formats(), r.sessions(), r.contexts(),
	}, func(s Section) bool { return len(s.Rows) == 0 })
}

// AllSpending returns the table of a grouping with every row, for a page, which can scroll and sort.
func (r *Report) AllSpending(by Grouping) Section { return r.spendingBy(by, math.MaxInt) }

// AllSessions returns a table with a row for each session, in the report's order.
func (r *Report) AllSessions() Section { return r.spendingBySession(math.MaxInt) }

// ProjectName is what tables call the session's project.
func (s *Session) ProjectName() string { return shortProject(cmp.Or(s.Project, unnamed)) }

func newSection(title, of string, columns ...string) Section {
	return Section{Title: title, Columns: append([]string{of}, columns...)}
}

func (s *Section) add(name string, cells ...string) {
	s.Rows = append(s.Rows, Row{Name: name, Cells: cells})
}

// sizes gives the cells that every row of tokens begins with.
func sizes(t Tally) []string {
	return []string{terminal.Number(t.Results), terminal.Number(t.TokensIn), terminal.Number(t.TokensOut)}
}

func (s *Section) addTally(name string, t Tally) {
	cells := append(sizes(t), terminal.Percent(t.NetSaved, t.TokensIn))
	s.Rows = append(s.Rows, Row{Name: name, Cells: cells, Before: t.TokensIn, After: t.TokensOut})
}

// shares marks the figures that are upper bounds.
func shares(f Figures) []string {
	bound := ""
	if f.RecordedCalls < f.Calls && f.Input.Saved > 0 {
		bound = "≤ "
	}
	return []string{share(f.ToolOutput), bound + share(f.Input), bound + share(f.Cost)}
}

func (s *Section) addTotals(name string, t Totals) {
	s.add(name, append(sizes(t.Tally), shares(t.Figures)...)...)
}

func totalsSection(title, of string) Section {
	return newSection(title, of, slices.Concat(tallyColumns[:3], figureColumns)...)
}

// largestFirst returns the names of groups.
func largestFirst[T any](groups map[string]T, size func(T) int64) []string {
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(size(groups[b]), size(groups[a])), cmp.Compare(a, b))
	})
}

func (r *Report) formatNames() []string {
	return largestFirst(r.ByFormat, func(t Totals) int64 { return t.TokensIn })
}

func (r *Report) comparison() Section {
	s := newSection("Share saved, side by side", "method", append([]string{"tokens out"}, figureColumns...)...)
	for _, m := range r.Comparison {
		cells := append([]string{terminal.Number(m.TokensOut)}, shares(m.Figures)...)
		s.Rows = append(s.Rows, Row{Name: m.Name, Cells: cells, Before: m.TokensIn, After: m.TokensOut})
	}
	return s
}

// settings compares what a user can choose.
func (r *Report) settings() Section {
	s := newSection("What each setting would save", "setting", "cost", "median session", "worst session", "extra calls")
	const yardsticks = 2
	if len(r.Comparison) <= yardsticks+1 {
		return s
	}
	for _, m := range r.Comparison[yardsticks:] {
		cost := shares(m.Figures)[len(figureColumns)-1]
		s.add(m.Name, cost, percent(m.MedianSaved), percent(m.WorstSaved), terminal.Number(m.Figures.ExtraCalls))
	}
	return s
}

func (r *Report) comparisonByFormat() Section {
	s := newSection("Share of tool output saved, by format and method", "format")
	if len(r.ByFormat) < 2 || len(r.Comparison) == 0 {
		return s
	}
	methods := r.Comparison[1:] // the first saves nothing
	for _, m := range methods {
		s.Columns = append(s.Columns, m.Name)
	}
	for _, format := range r.formatNames() {
		var cells []string
		for _, m := range methods {
			cells = append(cells, share(m.ByFormat[format].Figures.ToolOutput))
		}
		s.add(format, cells...)
	}
	return s
}

func (r *Report) formats() Section {
	s := totalsSection("Share saved by format", "format")
	if len(r.ByFormat) < 2 {
		return s
	}
	for _, name := range r.formatNames() {
		s.addTotals(name, r.ByFormat[name])
	}
	return s
}

func (r *Report) sessions() Section {
	s := totalsSection("Share saved by session", "session")
	if len(r.BySession) < 2 {
		return s
	}
	var rest Totals
	for i, session := range r.BySession {
		switch totals, estimated := session.Shown(); {
		case i >= maxRows:
			rest.add(session.Totals)
		case estimated:
			s.addTotals("(estimate) "+session.Title(), totals)
		default:
			s.addTotals(session.Title(), totals)
		}
	}
	if rest.Sessions > 0 {
		s.addTotals(fmt.Sprintf("(%s more)", terminal.Number(rest.Sessions)), rest)
	}
	return s
}

func (r *Report) contexts() Section {
	s := totalsSection("Share saved by context", "context")
	if len(r.BySession) == 1 && r.Contexts > 1 {
		for _, c := range r.BySession[0].Contexts {
			s.addTotals(c.Name, c.Totals)
		}
	}
	return s
}

func (r *Report) tools() Section {
	s := newSection("By tool", "tool", tallyColumns...)
	s.addTallies(r.ByTool, largestFirst(r.ByTool, func(t Tally) int64 { return t.TokensIn }))
	return s
}

func (r *Report) days() Section {
	s, days := newSection("By day", "day", tallyColumns...), slices.Sorted(maps.Keys(r.ByDay))
	slices.Reverse(days)
	s.addTallies(r.ByDay, days)
	return s
}

// addTallies lists the first groups, and the rest as one.
func (s *Section) addTallies(groups map[string]Tally, names []string) {
	var rest Tally
	for i, name := range names {
		if i < maxRows {
			s.addTally(name, groups[name])
		} else {
			rest.add(groups[name])
		}
	}
	if len(names) > maxRows {
		s.addTally(fmt.Sprintf("(%d more)", len(names)-maxRows), rest)
	}
}

func (r *Report) stages() Section {
	s := newSection("By stage, where it acted", "stage", "results", "tokens in", "tokens out", "saved")
	for _, name := range largestFirst(r.ByStage, func(c Count) int64 { return c.TokensIn - c.TokensOut }) {
		c := r.ByStage[name]
		saved := c.TokensIn - c.TokensOut
		s.addTally(name, Tally{Results: c.Results, TokensIn: c.TokensIn, TokensOut: c.TokensOut, NetSaved: saved})
	}
	return s
}

func (r *Report) account() Section {
	s := newSection("From gross to net", "tool output", "count", "tokens")
	s.add("saved, after markers", terminal.Number(r.Markers), terminal.Number(r.TokensIn-r.TokensOut))
	s.add("expansions", terminal.Number(r.Expansions), terminal.Number(-r.ExpansionTokens))
	s.add("calls asked again", terminal.Number(r.AskedAgain), terminal.Number(-r.AskedAgainTokens))
	s.add("restored text", "", terminal.Number(-r.RestoredTokens))
	s.add("expand tool's definition", terminal.Number(r.Contexts), terminal.Number(-r.ToolTokens))
	s.add("net", "", terminal.Number(r.NetSaved))
	return s
}

func (r *Report) passed() Section {
	s := newSection("Why results were not folded", "reason", "results", "tokens")
	for _, name := range largestFirst(r.Passed, func(c Count) int64 { return c.TokensIn }) {
		c := r.Passed[name]
		s.add(strings.ReplaceAll(name, "_", " "), terminal.Number(c.Results), terminal.Number(c.TokensIn))
	}
	return s
}

func results(title string, list []Result) Section {
	const rows = 5
	s := newSection(title, "call", tallyColumns[:3]...)
	for _, r := range list[:min(len(list), rows)] {
		cells := []string{terminal.Number(r.Results), terminal.Number(r.TokensIn), terminal.Number(r.TokensOut)}
		s.Rows = append(s.Rows, Row{Name: r.Label, Cells: cells, Result: &r})
	}
	return s
}

func (r *Report) tokenizers() Section {
	s := newSection("The provider's tokens for each one in "+r.Encoding, "model", "steps", "median", "middle half")
	for _, name := range largestFirst(r.Tokenizers, func(d Drift) int64 { return int64(d.Steps) }) {
		d := r.Tokenizers[name]
		s.add(name, terminal.Number(d.Steps), fmt.Sprintf("%.2f", d.Median), fmt.Sprintf("%.2f to %.2f", d.Low, d.High))
	}
	return s
}
