package server

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/internal/text/enumword"
)

// metrics have no label that a caller chooses, so their number is bounded.
type metrics struct {
	handler                       http.Handler
	calls, tokens, staged, passed *prometheus.CounterVec
	latency                       *prometheus.HistogramVec
	expansions, unauthenticated   prometheus.Counter
	ready                         prometheus.Gauge
	tenants                       *tenantMetrics
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		options := prometheus.CounterOpts{Namespace: "ibid", Name: name, Help: help}
		return promauto.With(registry).NewCounterVec(options, labels)
	}
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Namespace: "ibid", Name: "build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	const staged = "Tokens that went into and out of each stage that acted."
	return &metrics{
		handler:         promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls:           counter("calls_total", "Calls by method and outcome.", "method", "code"),
		tokens:          counter("result_tokens_total", "Tokens of results as they came in and went out.", "side"),
		staged:          counter("stage_tokens_total", staged, "stage", "side"),
		passed:          counter("pass_through_total", "Results in which nothing was folded.", "reason"),
		expansions:      counter("expansions_total", "Markers that were expanded.").WithLabelValues(),
		unauthenticated: counter("unauthenticated_total", "Requests refused for their token.").WithLabelValues(),
		latency: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "ibid", Name: "call_seconds", Help: "Time to answer a call.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
		}, []string{"method"}),
		ready: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Namespace: "ibid", Name: "ready", Help: "1 while /readyz succeeds.",
		}),
		tenants: newTenantMetrics(promauto.With(registry)),
	}
}

func (f *front) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if f.isReady(r.Context()) {
		f.metrics.ready.Set(1)
		f.gauges.refresh(r.Context(), f.service)
	} else {
		f.metrics.ready.Set(0)
	}
	f.metrics.handler.ServeHTTP(w, r)
}

func (m *metrics) observe(method string, took time.Duration, response any, err error) {
	m.calls.WithLabelValues(method, status.Code(err).String()).Inc()
	m.latency.WithLabelValues(method).Observe(took.Seconds())
	if err != nil {
		return
	}
	switch response := response.(type) {
	case *ibidv1.ExpandResponse:
		m.expansions.Inc()
	case *ibidv1.TransformConversationResponse:
		m.tokens.WithLabelValues("in").Add(float64(response.GetTokensIn()))
		m.tokens.WithLabelValues("out").Add(float64(response.GetTokensOut()))
	case *ibidv1.TransformToolResultResponse:
		m.tokens.WithLabelValues("in").Add(float64(response.GetTokensIn()))
		m.tokens.WithLabelValues("out").Add(float64(response.GetTokensOut()))
		reason := response.GetPassReason()
		if reason != ibidv1.PassReason_PASS_REASON_UNSPECIFIED {
			m.passed.WithLabelValues(enumword.PassReason(reason)).Inc()
		}
		for _, stage := range response.GetStages() {
			if reason != ibidv1.PassReason_PASS_REASON_OBSERVING {
				m.staged.WithLabelValues(stage.GetStage(), "in").Add(float64(stage.GetTokensIn()))
				m.staged.WithLabelValues(stage.GetStage(), "out").Add(float64(stage.GetTokensOut()))
			}
		}
	}
}
