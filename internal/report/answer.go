package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibid/ibid/internal/text/terminal"
)

// Answer says what was spent, what ibid saved of it, and what any holdout shows.
func (r *Report) Answer() []string {
	answer := []string{r.spent(), r.saved() + r.medianWords()}
	if verdict := r.holdoutVerdict(); verdict != "" {
		answer = append(answer, verdict)
	}
	return answer
}

func (r *Report) spent() string {
	if r.Billed.Requests == 0 {
		return fmt.Sprintf("Spent at least %s: no usage is recorded, so only the texts were priced.",
			r.Money(r.Paid(r.spend())))
	}
	spent := fmt.Sprintf("Spent %s on %s tokens", r.Money(r.Billed.Cost), terminal.Number(r.Billed.Tokens()))
	isUnbilled := func(s *Session) bool { return s.Billed.Requests == 0 }
	if billed := len(slices.DeleteFunc(slices.Clone(r.BySession), isUnbilled)); billed < len(r.BySession) {
		spent += " in the " + counted(int64(billed), "session", "sessions") + " with recorded usage"
	}
	spent += ", at API prices. A subscription is not billed this way."
	if r.UnbilledCalls > 0 {
		spent += fmt.Sprintf(" About %s had no usage, so it was more.", counted(r.UnbilledCalls, "call", "calls"))
	} else if r.IsLeast(r.spend()) {
		spent += fmt.Sprintf(" With the other calls it is at least %s.", r.Money(r.Paid(r.spend())))
	}
	return spent
}

// saved keeps to the calls that spent speaks of, if their saving is known.
func (r *Report) saved() string {
	totals, estimated := lead(r.Totals, r.Estimate)
	cost, basis := totals.Figures.Cost, "or %s"
	switch {
	case totals.Figures.RecordedCalls == totals.Figures.Calls:
	case r.Recorded != nil && !estimated:
		cost, basis = r.Recorded.Cost, "or %s, where usage is recorded"
	default:
		basis = "or %s of what the texts alone would cost"
	}
	verb, amount := "saved", cost.Without-cost.With
	if amount < 0 {
		verb, amount = "added", -amount
	}
	if estimated || r.Profile != "" {
		verb = "would have " + verb
	}
	if estimated {
		verb += " an estimated"
	}
	return fmt.Sprintf("ibid %s %s, "+basis+".", verb, r.Money(amount), percent(math.Abs(cost.Saved)))
}

func (r *Report) medianWords() string {
	if r.Median == nil || r.Sessions == 1 {
		return ""
	}
	words := fmt.Sprintf(" For the median session, at %s, the saving is %s",
		r.Money(r.Median.Cost), percent(r.Median.Saved))
	if r.Retired.Batches > 0 {
		words += ", and for the worst " + percent(r.Median.Worst)
	}
	return words + "."
}

// Scope says in a few words what the report covers.
func (r *Report) Scope() string {
	scope := counted(r.Sessions, "session", "sessions")
	if len(r.BySession) == 1 {
		scope = "Session " + r.BySession[0].ID
		if project := r.BySession[0].Project; project != "" {
			scope += " in " + shortProject(project)
		}
	}
	scope += ", " + counted(r.Results, "tool result", "tool results") + r.dates()
	if r.Profile != "" {
		scope += ", replayed under the " + r.Profile + " profile"
	}
	if r.Retire {
		scope += " with retiring"
	}
	return scope
}

func (r *Report) dates() string {
	days := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Spending[ByDay])), func(day string) bool { return day == Undated })
	switch len(days) {
	case 0:
		return ""
	case 1:
		return ", on " + days[0]
	}
	return ", from " + days[0] + " to " + days[len(days)-1]
}

// Headline is one of the main figures, in words.
type Headline struct {
	Share, Of, Amounts, Caveat string
	// Loss means that ibid cost more than it saved.
	Loss bool
}

// Headlines returns the three figures, and the peak if results were retired. With estimated set, they are what the
// observe profile would have saved.
func (r *Report) Headlines() (headlines []Headline, estimated bool) {
	totals, estimated := lead(r.Totals, r.Estimate)
	f := totals.Figures
	caveat := "upper bound"
	if f.RecordedCalls == f.Calls {
		caveat = "from recorded usage"
	}
	tokens := func(f Figure) string {
		return terminal.Number(int64(f.Without)) + " → " + terminal.Number(int64(f.With)) + " tokens"
	}
	money := r.Money(f.Cost.Without) + " → " + r.Money(f.Cost.With)
	headlines = []Headline{
		{share(f.Cost), "of cost with caching", money, caveat, f.Cost.Saved < 0},
		{share(f.Input), "of all input tokens", tokens(f.Input), caveat, f.Input.Saved < 0},
		{share(f.ToolOutput), "of tool output", tokens(f.ToolOutput), "net of ibid's own costs", f.ToolOutput.Saved < 0},
	}
	if r.Retired.Batches > 0 {
		sessions := float64(r.Sessions)
		mean := Figure{Without: f.Peak.Without / sessions, With: f.Peak.With / sessions}
		peak := Headline{share(f.Peak), "of the context's peak", tokens(mean), "in the mean session", f.Peak.Saved < 0}
		headlines = append(headlines, peak)
	}
	return headlines, estimated
}
