package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Undated stands for the day and the month of a call whose recording has no times.
const Undated = "(no date)"

// Grouping says by what spending is listed.
type Grouping string

// The groupings.
const (
	ByDay     Grouping = "day"
	ByMonth   Grouping = "month"
	ByProject Grouping = "project"
	ByModel   Grouping = "model"
)

// Groupings lists them all.
func Groupings() []Grouping { return []Grouping{ByDay, ByMonth, ByProject, ByModel} }

// Spending has the same calls in each grouping.
type Spending map[Grouping]map[string]Spend

// Spend is what some calls were billed, and what they cost without ibid and with it.
// Calls with no recorded usage are only in the latter.
type Spend struct {
	Billed Billed `json:"billed"`
	Cost   Figure `json:"cost"`
}

func (s *Spend) add(other Spend) {
	s.Billed.add(other.Billed)
	s.Cost.add(other.Cost.Without, other.Cost.With)
}

func (t Totals) spend() Spend { return Spend{t.Billed, t.Figures.Cost} }

func newSpending() Spending {
	spending := Spending{}
	for _, by := range Groupings() {
		spending[by] = map[string]Spend{}
	}
	return spending
}

func (s Spending) merge(other Spending) {
	for by, groups := range other {
		addAll(s[by], groups)
	}
}

func (s Spending) add(project string, terms timeline.Terms, spend Spend) {
	day, month := Undated, Undated
	if !terms.At.IsZero() {
		day = budget.DayOf(terms.At)
		month = day[:len("2006-01")]
	}
	addTo(s[ByDay], day, spend)
	addTo(s[ByMonth], month, spend)
	addTo(s[ByProject], cmp.Or(project, unnamed), spend)
	addTo(s[ByModel], cmp.Or(price.Canonical(terms.Model), unnamed), spend)
}

// addSpending counts a context's calls wherever money is shown.
func (r *Report) addSpending(session *Session, c *timeline.Context, prices price.List) {
	for _, call := range c.Calls {
		r.Spending.add(session.Project, call.Terms, Spend{Cost: costOf(call, prices)})
	}
	for _, bill := range c.Bills {
		rates, known := prices.Of(bill.Model, bill.Total(), bill.At)
		if !known && bill.Total() > 0 {
			r.unknownModels[cmp.Or(bill.Model, unnamed)] = true
		}
		r.Spending.add(session.Project, bill.Terms, Spend{Billed: billedOf(bill, prices)})
		r.Bill.add(bill, rates)
	}
	r.UnbilledCalls += int64(c.Unbilled)
	r.habits.add(session, c, prices)
}

// Paid is what was billed and, for calls with no usage, what their texts alone would have cost.
func (r *Report) Paid(s Spend) float64 {
	if r.Profile != "" {
		return max(s.Billed.Cost, s.Cost.Without)
	}
	return max(s.Billed.Cost, s.Cost.With)
}

// IsLeast reports whether more may have been paid, since some usage is not recorded.
func (r *Report) IsLeast(s Spend) bool {
	const rounding = 1.001
	return s.Billed.Requests == 0 || r.Paid(s) > rounding*s.Billed.Cost
}

// Money writes an amount in the report's currency.
func (r *Report) Money(amount float64) string { return price.Format(amount, r.Currency) }

var spendColumns = []string{"billed tokens", "cost", "saved", "share"}

// spendCells marks a cost that has no usage behind it as a least amount.
func (r *Report) spendCells(s Spend) []string {
	tokens, bound := terminal.Number(s.Billed.Tokens()), ""
	if s.Billed.Requests == 0 {
		tokens = "unknown"
	}
	if r.IsLeast(s) {
		bound = "≥ "
	}
	saved := s.Cost.Without - s.Cost.With
	return []string{tokens, bound + r.Money(r.Paid(s)), r.Money(saved), share(s.Cost)}
}

// spendingBy lists at most so many rows: the latest or the dearest, and the rest as one.
func (r *Report) spendingBy(by Grouping, rows int) Section {
	groups := r.Spending[by]
	names := slices.Sorted(maps.Keys(groups))
	slices.Reverse(names)
	if by == ByProject || by == ByModel {
		paid := func(name string) float64 { return r.Paid(groups[name]) }
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(paid(b), paid(a)) })
	}
	s := newSection("Spending by "+string(by), string(by), spendColumns...)
	var rest Spend
	for i, name := range names {
		switch {
		case i >= rows-1 && len(names) > rows:
			rest.add(groups[name])
		case by == ByProject:
			s.add(shortProject(name), r.spendCells(groups[name])...)
		default:
			s.add(name, r.spendCells(groups[name])...)
		}
	}
	if len(names) > rows {
		s.add(fmt.Sprintf("(%d more)", len(names)-len(s.Rows)), r.spendCells(rest)...)
	}
	return s
}

// spendingBySession lists at most so many rows, in the report's order.
func (r *Report) spendingBySession(rows int) Section {
	s := newSection("Spending by session", "session", spendColumns...)
	var rest Spend
	for i, session := range r.BySession {
		spend := session.spend()
		if i >= rows-1 && len(r.BySession) > rows {
			rest.add(spend)
		} else {
			s.add(session.Title(), r.spendCells(spend)...)
		}
	}
	if len(r.BySession) > rows {
		s.add(fmt.Sprintf("(%d more)", len(r.BySession)-len(s.Rows)), r.spendCells(rest)...)
	}
	return s
}

// Title names a session by its day and its project, as far as they are known, and the start of its id.
func (s *Session) Title() string {
	const idLength = 8
	if s.Started.IsZero() && s.Project == "" {
		return s.ID
	}
	var words []string
	if !s.Started.IsZero() {
		words = append(words, s.Started.Local().Format(time.DateOnly))
	}
	if s.Project == "" {
		return strings.Join(append(words, s.ID), " ")
	}
	return fmt.Sprintf("%s %.*s", strings.Join(append(words, shortProject(s.Project)), " "), idLength, s.ID)
}

// shortProject keeps the last two folders, since the last alone is often "src" or "main".
func shortProject(path string) string {
	folders := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	return cmp.Or(strings.Join(folders[max(len(folders)-2, 0):], "/"), path)
}
