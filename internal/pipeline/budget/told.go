package budget

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibid/ibid/store"
)

// The state that was last announced is kept as a total, so that neither a restart nor
// another instance announces it again.

// ToldName names that total. A session's is new each day, which tells the sessions that
// need attention today from those of last week.
func (b Book) ToldName(g Gauge) string {
	day := DayOf(b.Now)
	if g.Span == Month {
		day = b.monthEnd(0)
	}
	name := day + "/told/" + g.Key()
	if g.Session != "" {
		name += "/" + tag(g.Session)
	}
	if g.Context != "" {
		name += "/" + tag(g.Context)
	}
	return name
}

// Tell notes the gauge's state as announced, and returns the one that was so before.
func (b Book) Tell(ctx context.Context, g Gauge) (before State, err error) {
	name := b.ToldName(g)
	totals, err := b.read(ctx, name)
	if err != nil {
		return "", err
	}
	// Two instances that tell at once take it too far, until the next one sets it right.
	before = states[min(max(totals[0], 0), int64(len(states)-1))]
	if step := int64(g.State.Level()) - totals[0]; step != 0 {
		err = b.Add(ctx, map[string]int64{name: step})
	}
	return before, err
}

// Overview returns the limits on the day and the month, and those of the sessions that have
// come to need attention today and still do.
func (b Book) Overview(ctx context.Context) ([]Gauge, error) {
	gauges, err := b.Gauges(ctx, "")
	if err != nil {
		return nil, err
	}
	sessions, err := b.sessionsToldOf(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the sessions near their limits: %w", err)
	}
	for _, session := range sessions {
		all, err := b.Gauges(ctx, session)
		if err != nil {
			return nil, err
		}
		gauges = append(gauges, slices.DeleteFunc(Pressing(all), func(g Gauge) bool { return g.Span != Session })...)
	}
	return gauges, nil
}

func (b Book) sessionsToldOf(ctx context.Context) ([]string, error) {
	limits := b.Config.Budget
	totaler, ok := b.Store.(store.Totaler)
	if !ok || limits.SessionCost == 0 && limits.SessionBilledTokens == 0 && limits.SessionTokens == 0 {
		return nil, nil
	}
	totals, err := totaler.AllTotals(ctx, b.Tenant)
	if err != nil {
		return nil, err
	}
	sessions, err := b.Store.Sessions(ctx, b.Tenant)
	return slices.DeleteFunc(sessions, func(session string) bool {
		return !slices.ContainsFunc([]Measure{Cost, BilledTokens, TextTokens}, func(m Measure) bool {
			return totals[b.ToldName(Gauge{Span: Session, Measure: m, Session: session})] > 0
		})
	}), err
}
