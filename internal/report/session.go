package report

import (
	"cmp"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/budget"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/enumword"
)

const (
	unnamed = "(unnamed)"
	// notAsked is the reason for a result that reached a context without passing ibid.
	notAsked = "not_sent_to_ibid"
)

// Origin is the recording of a replayed session. It is zero for a live one.
type Origin struct{ File, Format string }

// OfSession returns the report of one session, and the timeline to show for it:
// under the observe profile, the estimate. The report has no session if the window has none of it.
func OfSession(source *timeline.Source, origin Origin, settings Settings) (*Report, *timeline.Session) {
	r, t := New(settings), source.Build(timeline.Delivered, settings.ToolTokens)
	contexts := t.Within(settings.Window).Contexts
	if len(contexts) == 0 && !settings.Window.IsOpen() {
		return r, t
	}
	session := &Session{
		ID: t.ID, File: origin.File, Format: origin.Format, Project: t.Project, Version: t.Version, Started: t.First,
		Totals: Totals{Tally: Tally{Sessions: 1}},
	}
	live := origin == Origin{}
	if live {
		session.Host, session.Last = t.Host, t.Last
		session.Spent = LimitOf(budget.Session, settings.Budget, budget.Use{Session: uint64(max(t.Spent, 0))})
	}
	for _, c := range contexts {
		context := Context{Name: c.Name, Totals: totalsOfContext(c, settings.Prices)}
		if live {
			context.Fill = LimitOf(budget.Context, settings.Budget, budget.Use{Fill: uint64(c.Fill), Window: uint64(c.Window)})
		}
		if c.Recorded {
			r.recorded.add(context.Figures)
			session.RecordedUsage = true
		}
		session.add(context.Totals)
		session.Contexts = append(session.Contexts, context)
		r.breakDown(session, c)
		r.addSpending(session, c, settings.Prices)
	}
	session.HeldOut, session.trial = t.Holdout.GetHeldOut(), trialOf(t, contexts, session.Totals)
	r.Contexts = int64(len(contexts))
	r.Totals, r.estimate = session.Totals, session.Totals
	r.BySession = []*Session{session}
	if !live {
		r.ByFormat[origin.Format] = session.Totals
	}
	r.observed = source.Observed()
	if r.observed {
		t = source.Build(timeline.Foldable, settings.ToolTokens)
		estimate := TotalsOf(t, settings)
		r.estimate, session.Estimate = estimate, &estimate
	}
	return r, t
}

func (r *Report) breakDown(session *Session, c *timeline.Context) {
	calls := map[uint64]Result{}
	for _, entry := range c.Entries {
		if !timeline.IsResult(entry.Item) {
			continue
		}
		tally, count := tallyOfResult(entry), Count{1, entry.In, entry.Out}
		addTo(r.ByTool, cmp.Or(entry.Tool, unnamed), tally)
		r.addToDay(entry.At, tally)
		r.countStages(entry)
		if reason := PassReason(entry); reason != "" {
			addTo(r.Passed, reason, count)
		}
		if entry.Reply.GetPassReason() == int32(ibidv1.PassReason_PASS_REASON_CANNOT_REPLACE) {
			addTo(r.Unreplaceable, cmp.Or(session.Format, session.Host, unnamed), count)
		}
		result := Result{session.ID, c.Name, cmp.Or(entry.Label, unnamed), count}
		r.Largest = append(r.Largest, result)
		if entry.Reply != nil {
			result.add(calls[entry.Reply.GetCallHash()].Count)
			calls[entry.Reply.GetCallHash()] = result
		}
	}
	for _, result := range calls {
		if result.Results > 1 {
			r.Repeated = append(r.Repeated, result)
		}
	}
	r.Largest, r.Repeated = top(r.Largest, size), top(r.Repeated, sizeOfRepeats)
	for _, charge := range c.Charges {
		r.addToDay(charge.At, tallyOfCharge(charge))
		if charge.Tool != "" {
			addTo(r.ByTool, charge.Tool, tallyOfCharge(charge))
		}
	}
	for _, drift := range c.Drifts {
		family := familyOf(drift.Model)
		r.drifts[family] = append(r.drifts[family], drift.Ratio)
	}
}

func (r *Report) addToDay(at time.Time, tally Tally) {
	if !at.IsZero() {
		addTo(r.ByDay, budget.DayOf(at), tally)
	}
}

func (r *Report) countStages(entry *timeline.Entry) {
	if !entry.Credited {
		return
	}
	in := int64(entry.Reply.GetTokensIn())
	if foldable := int64(entry.Reply.GetTokensFoldable()); foldable > 0 {
		addTo(r.ByStage, "dedup (estimate)", Count{1, in, in - foldable})
	}
	for _, stage := range entry.Reply.GetStages() {
		out := int64(stage.GetTokensOut())
		addTo(r.ByStage, stage.GetName(), Count{1, in, out})
		in = out
	}
}

// PassReason says why a result has no reference. It is empty if it has one.
func PassReason(entry *timeline.Entry) string {
	if entry.Reply == nil {
		return notAsked
	}
	return enumword.PassReason(ibidv1.PassReason(entry.Reply.GetPassReason()))
}
