package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/holdout"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

// trial is a session's part in a holdout.
type trial struct {
	holdout.Session
	percent int
}

// trialOf returns nil unless the session has been in one group from its start, and has been billed.
func trialOf(t *timeline.Session, contexts []*timeline.Context, totals Totals) *trial {
	if t.Holdout == nil || totals.Billed.Requests == 0 || strings.HasPrefix(t.ID, budget.OtherRequests) {
		return nil
	}
	s := holdout.Session{
		HeldOut: t.Holdout.GetHeldOut(), Cost: totals.Billed.Cost, Expansions: int(totals.Expansions),
		Saved: totals.Figures.Cost.Without - totals.Figures.Cost.With, Calls: int(totals.Billed.Requests),
	}
	for _, c := range contexts {
		before := stored.AssistantMessage
		for _, entry := range c.Entries {
			kind := stored.Kind(entry.Kind)
			// Hosts add reminders beside results, and a sub-agent's prompt is the model's.
			if kind == stored.UserMessage && before == stored.AssistantMessage && c.Name == event.MainContext {
				s.Prompts++
			}
			if kind == stored.Result && entry.Edits {
				s.Edits++
			}
			if entry.Failed {
				s.FailedEdits++
			}
			before = kind
		}
	}
	return &trial{Session: s, percent: int(t.Holdout.GetPercent())}
}

// judgeHoldout compares the sessions that ran under the share that was used last. Under another, the
// groups had other sizes, and a change in the work since would pass for an effect. BySession must be sorted.
func (r *Report) judgeHoldout() *holdout.Outcome {
	var sessions []holdout.Session
	percent := 0
	for _, s := range r.BySession {
		if s.trial == nil {
			continue
		}
		percent = cmp.Or(percent, s.trial.percent)
		if s.trial.percent == percent {
			sessions = append(sessions, s.trial.Session)
		}
	}
	if percent == 0 {
		return nil
	}
	return holdout.Judge(sessions, percent)
}

// holdoutVerdict says what the holdout shows, or nothing.
func (r *Report) holdoutVerdict() string {
	o := r.Holdout
	if o == nil {
		return ""
	}
	groups := fmt.Sprintf("Holdout, of %s with ibid and %s only observed: ",
		counted(int64(o.Treated), "session", "sessions"), terminal.Number(o.HeldOut))
	change := o.CostChange()
	switch o.Verdict {
	case holdout.Saves:
		return groups + fmt.Sprintf("a session costs %s less with ibid (%s to %s).",
			percent(-change.Estimate), percent(-change.High), percent(-change.Low))
	case holdout.CostsMore:
		return groups + fmt.Sprintf("a session costs %s more with ibid (%s to %s).",
			percent(change.Estimate), percent(change.Low), percent(change.High))
	case holdout.NoDifference:
		return groups + fmt.Sprintf("no difference in cost is seen, and any is under %s.", percent(o.ExpectedSaving))
	}
	const digits = 2
	return groups + fmt.Sprintf("too few sessions to tell. A saving of %s would take about %s more to show.",
		percent(o.ExpectedSaving), terminal.Number(roundUp(o.MoreNeeded, digits)))
}

// roundUp keeps so many leading digits.
func roundUp(n, digits int) int {
	unit := 1
	for range len(fmt.Sprint(n)) - digits {
		unit *= 10
	}
	return (n + unit - 1) / unit * unit
}

var measureWords = map[string]string{
	holdout.CostPerSession:    "Billed cost for a session",
	holdout.CostPerPrompt:     "Billed cost for a prompt",
	holdout.CallsPerPrompt:    "Model calls for a prompt",
	holdout.FailedPerEdit:     "Failed edits in 100",
	holdout.ExpansionsPerCall: "Expansions in 100 model calls",
}

func (r *Report) holdout() Section {
	s := newSection("Holdout", "measure", "with ibid", "observed", "difference", "99% interval")
	if r.Holdout == nil {
		return s
	}
	for _, m := range r.Holdout.Measures {
		show := func(value float64) string { return fmt.Sprintf("%.1f", value) }
		effect, unit := m.Change, "%"
		switch {
		case m.Difference != nil:
			effect, unit = m.Difference, ""
			m.Treated, m.Held = 100*m.Treated, 100*m.Held
		case slices.Contains([]string{holdout.CostPerSession, holdout.CostPerPrompt}, m.Name):
			show = r.Money
		}
		// Adding zero turns minus zero into plus.
		signed := func(value float64) string { return fmt.Sprintf("%+.1f%s", math.Round(1000*value)/10+0, unit) }
		s.add(measureWords[m.Name], show(m.Treated), show(m.Held), signed(effect.Estimate),
			signed(effect.Low)+" to "+signed(effect.High))
	}
	return s
}
