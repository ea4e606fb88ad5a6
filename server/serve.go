package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync"
	"time"

	"google.golang.org/grpc"
)

// finishTime is how long calls in progress get to finish. A health watch never would.
const finishTime = 5 * time.Second

// ErrNeedsTLS means that a TCP listener reaches beyond loopback in plain text.
var ErrNeedsTLS = errors.New("listening beyond loopback needs TLS")

// Listeners are where a server answers. Any may be nil.
type Listeners struct {
	// GRPC, with health and reflection, and HTTP, with the same API as JSON, trust
	// every caller. They must be private unix sockets.
	GRPC, HTTP net.Listener
	// TCP serves both protocols to the holders of the config's tokens.
	TCP net.Listener
	// TLS is for TCP, and may be nil only on loopback.
	TLS *tls.Config
}

func (l Listeners) check() error {
	if l.TCP != nil && l.TLS == nil {
		if address, ok := l.TCP.Addr().(*net.TCPAddr); !ok || !address.IP.IsLoopback() {
			return fmt.Errorf("%w: give a certificate and a key for %s", ErrNeedsTLS, l.TCP.Addr())
		}
	}
	return nil
}

// Close closes them all.
func (l Listeners) Close() {
	for _, listener := range []net.Listener{l.GRPC, l.HTTP, l.TCP} {
		if listener != nil {
			listener.Close()
		}
	}
}

// Serve answers until ctx ends, Stop is called or the server has been idle. It
// lets calls in progress finish, and closes the listeners.
func (s *Server) Serve(ctx context.Context, listeners Listeners) error {
	defer listeners.Close()
	if err := listeners.check(); err != nil {
		return err
	}
	f := newFront(s.service)
	if listeners.TCP != nil {
		// A load balancer must not hear "ready" of a store that is not up yet.
		f.checkStore(ctx)
	}
	// A worker keeps the stack that it has grown.
	grpcServer := f.newGRPCServer(grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow))
	local, remote := f.newLocalServer(), f.newTCPServer(listeners.TLS)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failed := make(chan error, 3)
	serve := func(listener net.Listener, on func(net.Listener) error) {
		if listener != nil {
			running.Go(func() { failed <- on(listener) })
		}
	}
	serve(listeners.GRPC, grpcServer.Serve)
	serve(listeners.HTTP, local.Serve)
	if listeners.TLS == nil {
		serve(listeners.TCP, remote.Serve)
	} else {
		serve(listeners.TCP, func(listener net.Listener) error { return remote.ServeTLS(listener, "", "") })
	}
	running.Go(func() { s.service.keeper.run(ctx) })
	following, stopFollowing := context.WithCancel(ctx)
	running.Go(func() { f.followStore(following) })

	var err error
	select {
	case err = <-failed:
		err = fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	case <-s.service.stopping:
	case <-f.activity.idleFor(ctx, s.idleExit):
		s.service.keeper.settle(ctx)
	}
	stopFollowing()
	f.health.Shutdown()
	if listeners.TCP != nil && err == nil {
		// A load balancer goes on sending until it has seen that.
		time.Sleep(s.service.config().Serve.Drain.Duration)
	}
	defer time.AfterFunc(finishTime, func() { local.Close(); remote.Close(); grpcServer.Stop() }).Stop()
	var finishing sync.WaitGroup
	finishing.Go(grpcServer.GracefulStop)
	// Shutdown fails only to close a listener.
	finishing.Go(func() { _ = local.Shutdown(context.Background()) })
	finishing.Go(func() { _ = remote.Shutdown(context.Background()) })
	finishing.Wait()
	return err
}
