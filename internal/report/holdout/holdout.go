package holdout

import (
	"math"
	"slices"
)

const (
	// usualSpread stands in until there are enough sessions to measure it. It is about that of public Claude Code logs.
	usualSpread = 1.2
	// A plan is for a saving between these, whatever ibid's own count says.
	leastSaving, mostSaving = 0.05, 0.9
)

// The verdicts on billed cost.
const (
	TooFew       = "too_few_sessions"
	Saves        = "saves"
	CostsMore    = "costs_more"
	NoDifference = "no_difference"
)

// Session is what one session of a holdout did.
type Session struct {
	HeldOut bool
	// Cost is what was billed, and Saved what ibid's own count says that it saved.
	Cost, Saved                                    float64
	Calls, Prompts, Edits, FailedEdits, Expansions int
}

// Outcome is the comparison, in the form that "ibid report --json" writes.
type Outcome struct {
	Percent int    `json:"percent"`
	Treated int    `json:"sessions_with_ibid"`
	HeldOut int    `json:"sessions_held_out"`
	Verdict string `json:"verdict"`
	// MoreNeeded is about how many more sessions it takes to show ExpectedSaving, a share of cost.
	MoreNeeded     int     `json:"more_sessions_needed,omitempty"`
	ExpectedSaving float64 `json:"expected_saving"`
	Confidence     float64 `json:"confidence"`
	// Measures has those for which each group has enough sessions. The verdict is on the first.
	Measures []Measure `json:"measures"`
}

// Measure is one figure of both groups. It has a Change, which is a share, or else a Difference.
type Measure struct {
	Name       string    `json:"name"`
	Treated    float64   `json:"with_ibid"`
	Held       float64   `json:"held_out"`
	Change     *Interval `json:"change,omitempty"`
	Difference *Interval `json:"difference,omitempty"`
}

// The measures' names.
const (
	CostPerSession    = "cost_per_session"
	CostPerPrompt     = "cost_per_prompt"
	CallsPerPrompt    = "model_calls_per_prompt"
	FailedPerEdit     = "failed_edits_per_edit"
	ExpansionsPerCall = "expansions_per_model_call"
)

var measures = []struct {
	name string
	// isRare means that a group may well have none, so that there is no ratio.
	isRare bool
	of     func(Session) (amount float64, per int)
}{
	{CostPerSession, false, func(s Session) (float64, int) { return s.Cost, 1 }},
	{CostPerPrompt, false, func(s Session) (float64, int) { return s.Cost, s.Prompts }},
	{CallsPerPrompt, false, func(s Session) (float64, int) { return float64(s.Calls), s.Prompts }},
	{FailedPerEdit, true, func(s Session) (float64, int) { return float64(s.FailedEdits), s.Edits }},
	{ExpansionsPerCall, true, func(s Session) (float64, int) { return float64(s.Expansions), s.Calls }},
}

// Judge compares sessions of which percent were to be held out.
func Judge(sessions []Session, percent int) *Outcome {
	o := &Outcome{Percent: percent, Confidence: 1 - ErrorRate, Measures: measure(sessions)}
	var cost, saved float64
	for _, s := range sessions {
		if s.HeldOut {
			o.HeldOut++
			continue
		}
		o.Treated++
		cost, saved = cost+s.Cost, saved+s.Saved
	}
	o.ExpectedSaving = leastSaving
	if saved > 0 {
		o.ExpectedSaving = min(max(saved/(cost+saved), leastSaving), mostSaving)
	}
	needed := SessionsNeeded(o.ExpectedSaving, spreadOf(sessions), float64(percent)/100)

	change := o.CostChange()
	switch {
	case change != nil && change.High < 0:
		o.Verdict = Saves
	case change != nil && change.Low > 0:
		o.Verdict = CostsMore
	case change != nil && change.Low > -o.ExpectedSaving && change.High < o.ExpectedSaving:
		o.Verdict = NoDifference
	default:
		// Bad luck can outlast the plan.
		const fifth = 5
		o.Verdict, o.MoreNeeded = TooFew, max(needed-len(sessions), len(sessions)/fifth, 1)
	}
	return o
}

// CostChange is that of the cost of a session, or nil.
func (o *Outcome) CostChange() *Interval {
	at := slices.IndexFunc(o.Measures, func(m Measure) bool { return m.Name == CostPerSession })
	if at < 0 {
		return nil
	}
	return o.Measures[at].Change
}

func measure(sessions []Session) []Measure {
	found := []Measure{}
	for _, m := range measures {
		samples := make([]Sample, len(sessions))
		for i, s := range sessions {
			amount, per := m.of(s)
			samples[i] = Sample{Amount: amount, Per: float64(per), HeldOut: s.HeldOut}
		}
		c := Compare(samples)
		if c == nil {
			continue
		}
		if m.isRare {
			found = append(found, Measure{Name: m.name, Treated: c.Treated, Held: c.Held, Difference: new(c.Difference())})
		} else if change, ok := c.Change(); ok {
			found = append(found, Measure{Name: m.name, Treated: c.Treated, Held: c.Held, Change: &change})
		}
	}
	return found
}

// spreadOf is the standard deviation of the sessions' costs over their mean.
func spreadOf(sessions []Session) float64 {
	var sum, squares float64
	for _, s := range sessions {
		sum, squares = sum+s.Cost, squares+s.Cost*s.Cost
	}
	if len(sessions) < 2*MinGroup || sum == 0 {
		return usualSpread
	}
	count := float64(len(sessions))
	return math.Sqrt(max(count*squares/(sum*sum)-1, 0) * count / (count - 1))
}
