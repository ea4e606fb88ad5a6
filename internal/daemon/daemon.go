// Package daemon runs the one service process that owns a home's store.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/internal/version"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/tokens"
)

const (
	// handoverTime is how long a service that is shutting down may keep its lock.
	handoverTime = 10 * time.Second
	pollInterval = 5 * time.Millisecond
)

// ErrRunning means that another service already owns the home.
var ErrRunning = errors.New("the service is already running")

// Run serves on the home's socket until ctx ends, it is stopped or it is idle.
func Run(ctx context.Context, dir home.Dir, idleExit time.Duration) (err error) {
	if err := dir.Create(); err != nil {
		return err
	}
	// Plugins must learn that redaction is on even if all that follows fails.
	config.Watch(dir.Config(), dir).Current()
	socket, err := dir.Socket()
	if err != nil {
		return err
	}
	lock, err := acquire(ctx, dir, socket)
	if err != nil {
		return err
	}
	defer lock.Close()

	// The first call will need the vocabulary, and reports any failure to load it.
	go func() { _, _ = tokens.Load(tokens.Default) }()
	kept, err := OpenStore(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()

	listeners, err := listenInHome(dir, socket)
	if err != nil {
		return err
	}
	slog.Info("serving", "socket", socket, "pid", os.Getpid(), "version", version.String())
	defer slog.Info("stopped")
	options := server.Options{IdleExit: idleExit, ConfigFile: dir.Config(), Home: string(dir)}
	return server.New(kept, options).Serve(ctx, listeners)
}

// listenInHome opens the gRPC socket last: whoever finds it can count on the other.
func listenInHome(dir home.Dir, socket string) (listeners server.Listeners, err error) {
	httpSocket, err := dir.HTTPSocket()
	if err == nil {
		listeners.HTTP, err = listen(httpSocket)
	}
	if err != nil {
		return listeners, err
	}
	if listeners.GRPC, err = listen(socket); err != nil {
		listeners.HTTP.Close()
	}
	return listeners, err
}

// acquire takes the home's lock, waiting for a service that is still starting or stopping.
func acquire(ctx context.Context, dir home.Dir, socket string) (*flock.Flock, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(dir.Lock())
	for deadline := time.Now().Add(handoverTime); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(pollInterval) {
		if locked, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("lock ibid's folder: %w", err)
		} else if locked {
			return lock, nil
		}
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return nil, ErrRunning
		}
	}
	return nil, fmt.Errorf("another process holds %s and does not answer on %s", dir.Lock(), socket)
}

// listen replaces any socket that a killed service left. The caller holds the lock.
func listen(socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the old socket: %w", err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// WaitStopped returns once the service that was on the home's socket has let go
// of the store.
func WaitStopped(ctx context.Context, dir home.Dir) error {
	socket, err := dir.Socket()
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(handoverTime); ; time.Sleep(pollInterval) {
		lock, err := acquire(ctx, dir, socket)
		if err == nil {
			return lock.Close()
		}
		if !errors.Is(err, ErrRunning) || time.Now().After(deadline) {
			return err
		}
	}
}
