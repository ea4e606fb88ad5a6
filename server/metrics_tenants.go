package server

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
)

// tenantMetrics have names of their own, since a further label would change what a query of
// a released metric returns.
type tenantMetrics struct {
	calls, tokens, markers, retired, expansions *prometheus.CounterVec
	storedBytes, sessions, billed               *prometheus.GaugeVec
}

func newTenantMetrics(factory promauto.Factory) *tenantMetrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		options := prometheus.CounterOpts{Namespace: "ibid_tenant", Name: name, Help: help}
		return factory.NewCounterVec(options, append([]string{"tenant"}, labels...))
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		options := prometheus.GaugeOpts{Namespace: "ibid_tenant", Name: name, Help: help}
		return factory.NewGaugeVec(options, append([]string{"tenant"}, labels...))
	}
	return &tenantMetrics{
		calls:       counter("calls_total", "Calls by outcome.", "code"),
		tokens:      counter("result_tokens_total", "Tokens of results as they came in and went out.", "side"),
		markers:     counter("markers_total", "Markers that were written, those of retired results included."),
		retired:     counter("retired_results_total", "Old results that gave way to a marker."),
		expansions:  counter("expansions_total", "Markers that were expanded."),
		storedBytes: gauge("stored_bytes", "The size of the tenant's text in the store."),
		sessions:    gauge("sessions", "Sessions in the store."),
		billed:      gauge("billed_cost", "What providers billed in this day or month.", "span", "currency"),
	}
}

// labelOf makes a name safe to print. One from an imported file may hold any bytes.
func labelOf(tenant string) string { return terminal.Line(tenant) }

func (m *tenantMetrics) observe(who caller, response any, err error) {
	if who.isOperator {
		return
	}
	tenant := labelOf(who.Name)
	m.calls.WithLabelValues(tenant, status.Code(err).String()).Inc()
	if err != nil {
		return
	}
	type sized interface {
		GetTokensIn() uint32
		GetTokensOut() uint32
	}
	switch response := response.(type) {
	case *ibidv1.ExpandResponse:
		m.expansions.WithLabelValues(tenant).Inc()
	case sized:
		m.tokens.WithLabelValues(tenant, "in").Add(float64(response.GetTokensIn()))
		m.tokens.WithLabelValues(tenant, "out").Add(float64(response.GetTokensOut()))
	}
}

// countingStore counts markers as they are committed, so a retry or a replay adds none.
type countingStore struct {
	store.Store
	metrics *tenantMetrics
}

func (s *countingStore) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	version, err := s.Store.Commit(ctx, c)
	if err != nil || len(c.References) == 0 {
		return version, err
	}
	retired := 0
	for _, kept := range c.References {
		var reference stored.Reference
		if proto.Unmarshal(kept.Data, &reference) == nil && reference.GetRetired() {
			retired++
		}
	}
	tenant := labelOf(c.Key.Session.Tenant)
	s.metrics.markers.WithLabelValues(tenant).Add(float64(len(c.References)))
	s.metrics.retired.WithLabelValues(tenant).Add(float64(retired))
	return version, nil
}
