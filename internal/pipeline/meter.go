package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/pipeline/budget"
)

// meter says where the budgets stand during a transaction.
type meter struct {
	txn        *txn
	scope      *scope
	spentToday int64
	// billed has the limits on what was billed, if passing one changes results.
	billed []budget.Gauge
	// replied and saved are the tokens of this request's replies, which are on record
	// as pending and at their full size.
	replied, saved int64
}

func newMeter(ctx context.Context, t *txn, s *scope) (*meter, error) {
	m := &meter{txn: t, scope: s}
	var err error
	if action := s.config.Budget.Action; action == config.LeanAction || action == config.AnnotateAction {
		book := budget.Book{Store: t.store, Tenant: t.key.Session.Tenant, Config: s.config, Now: t.now}
		m.billed, err = book.BilledGauges(ctx, t.key.Session.ID)
		if err != nil {
			return nil, err
		}
	}
	// The day's total costs a round trip, so it is loaded only where it is used.
	if s.config.Budget.DayTokens == 0 && !strings.Contains(string(s.config.Annotate.Template), "{day_") {
		return m, nil
	}
	m.spentToday, err = t.store.SpentOn(ctx, t.key.Session.Tenant, budget.DayOf(t.now))
	if err != nil {
		return nil, fmt.Errorf("load the day's total: %w", err)
	}
	return m, nil
}

// expect counts a reply as if it had arrived.
func (m *meter) expect(reply Reply) {
	m.replied += int64(reply.TokensOut)
	m.saved += int64(reply.TokensIn - reply.TokensOut)
}

// with returns the use and the limits, if so many more tokens were held and spent.
func (m *meter) with(held, spent int64) (budget.Use, []budget.Limit) {
	t := m.txn
	spent += t.commit.Spent - m.saved
	use := budget.Use{
		Fill:    uint64(t.ledger.Fill() + m.replied + held),
		Window:  uint64(t.window),
		Session: uint64(max(t.spentBefore+spent, 0)),
		Day:     uint64(max(m.spentToday+spent, 0)),
	}
	return use, budget.Assess(m.scope.config.Budget, use)
}

func (m *meter) standing(wanted []uint32) Standing {
	use, limits := m.with(0, 0)
	return Standing{
		Wanted: wanted, Use: use, Limits: limits, Redacting: m.scope.config.Redact.Enabled, Retiring: m.scope.retires(),
	}
}
