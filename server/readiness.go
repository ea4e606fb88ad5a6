package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/ibid/ibid/internal/pipeline/rpc"
	"github.com/ibid/ibid/store"
)

const (
	pingEvery = time.Second
	// pingTimeout leaves a cluster's store the time to pass over one silent replica.
	pingTimeout = 3 * time.Second
)

// checkStore brings readiness into step with the store.
func (f *front) checkStore(ctx context.Context) {
	err := f.ping(ctx)
	if ready := err == nil; ready != f.isReady(ctx) && ctx.Err() == nil {
		slog.Warn("readiness changed", "ready", ready, "error", err)
		f.setReady(ready)
	}
}

// followStore keeps it so.
func (f *front) followStore(ctx context.Context) {
	for ctx.Err() == nil {
		f.checkStore(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(pingEvery):
		}
	}
}

func (f *front) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if remote, ok := f.service.store.(store.Pinger); ok {
		return remote.Ping(ctx)
	}
	_, err := f.service.store.Stats(ctx, store.DefaultTenant)
	return err
}

func (f *front) setReady(ready bool) {
	state := healthpb.HealthCheckResponse_NOT_SERVING
	if ready {
		state = healthpb.HealthCheckResponse_SERVING
	}
	f.health.SetServingStatus("", state)
	for _, api := range rpc.Services {
		f.health.SetServingStatus(api.ServiceName, state)
	}
}

func (f *front) isReady(ctx context.Context) bool {
	answer, _ := f.health.Check(ctx, &healthpb.HealthCheckRequest{})
	return answer.GetStatus() == healthpb.HealthCheckResponse_SERVING
}

// serveAlive asks nothing of the store, since a restart would not bring that back.
func serveAlive(w http.ResponseWriter, _ *http.Request) {
	_, _ = w.Write([]byte("alive\n")) // the caller may have gone
}

func (f *front) serveReady(w http.ResponseWriter, r *http.Request) {
	if !f.isReady(r.Context()) {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ready\n")) // the caller may have gone
}
