package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/pipeline/budget"
)

const (
	// gaugeTime leaves half of the time that Prometheus allows a scrape by default.
	gaugeTime = 5 * time.Second
	// restFactor keeps the reading of gauges to a twentieth of the time, however many tenants there are.
	restFactor = 20
)

// gaugeReader sets the gauges that come from the store.
type gaugeReader struct {
	mu  sync.Mutex
	due time.Time
	// next is the tenant to begin with, so that each has its turn if the time runs out.
	next int
}

// refresh leaves a gauge that it cannot read as it was.
func (g *gaugeReader) refresh(ctx context.Context, s *service) {
	g.mu.Lock()
	defer g.mu.Unlock()
	began := time.Now()
	if began.Before(g.due) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, gaugeTime)
	defer cancel()
	tenants, err := s.tenants(ctx)
	for i := 0; i < len(tenants) && ctx.Err() == nil; i++ {
		g.next = (g.next + 1) % len(tenants)
		err = errors.Join(err, s.readGauges(ctx, tenants[g.next]))
	}
	if err != nil {
		slog.Warn("some metrics are out of date", "error", err)
	}
	g.due = began.Add(restFactor * time.Since(began))
}

func (s *service) readGauges(ctx context.Context, tenant string) error {
	stats, err := s.store.Stats(ctx, tenant)
	if err != nil {
		return err
	}
	book := budget.Book{Store: s.store, Tenant: tenant, Config: s.config(), Now: s.now()}
	bills, err := book.Bills(ctx, "")
	if err != nil {
		return err
	}
	m, label, currency := s.metrics.tenants, labelOf(tenant), string(book.Config.Prices.Currency)
	m.storedBytes.WithLabelValues(label).Set(float64(stats.StoredBytes))
	m.sessions.WithLabelValues(label).Set(float64(stats.Sessions))
	m.billed.WithLabelValues(label, budget.Day, currency).Set(bills.Day.Cost)
	m.billed.WithLabelValues(label, budget.Month, currency).Set(bills.Month.Cost)
	return nil
}
