package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
)

const (
	// handoverTime is how long a service that is shutting down may keep its lock.
	handoverTime = 20 * time.Second
	pollInterval = 5 * time.Millisecond
)

// ErrRunning means that another service already owns the home.
var ErrRunning = errors.New("the service is already running")

// acquire takes the home's lock, waiting for a service that is still starting or stopping.
func acquire(ctx context.Context, dir home.Dir, socket string) (*flock.Flock, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(dir.Lock())
	deadline := time.Now().Add(handoverTime)
	for time.Now().Before(deadline) && ctx.Err() == nil {
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock ibid's folder: %w", err)
		}
		if locked {
			return lock, nil
		}
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return nil, ErrRunning
		}
		time.Sleep(pollInterval)
	}
	return nil, fmt.Errorf("another process holds %s and does not answer on %s", dir.Lock(), socket)
}

// Halt stops the home's service if it is running, and keeps another from starting
// until the returned lock is closed.
func Halt(ctx context.Context, dir home.Dir) (lock io.Closer, wasRunning bool, err error) {
	socket, err := dir.Socket()
	if err != nil {
		return nil, false, err
	}
	c, err := client.New(client.Options{
		Home:        string(dir),
		NoAutoStart: true,
		Timeout:     handoverTime,
		Remote:      client.Remote{Address: client.Local},
	})
	if err != nil {
		return nil, false, err
	}
	defer c.Close()
	// A plugin may start the next service before the lock is ours.
	for deadline := time.Now().Add(handoverTime); ; time.Sleep(pollInterval) {
		if err := c.Stop(ctx); err == nil {
			wasRunning = true
		} else if !errors.Is(err, client.ErrUnavailable) {
			return nil, wasRunning, err
		}
		lock, err := acquire(ctx, dir, socket)
		if !errors.Is(err, ErrRunning) || time.Now().After(deadline) {
			return lock, wasRunning, err
		}
	}
}

// Stop returns once the home's service has let go of the store. It creates nothing.
func Stop(ctx context.Context, dir home.Dir) (wasRunning bool, err error) {
	if _, err := os.Stat(dir.Lock()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	lock, wasRunning, err := Halt(ctx, dir)
	if err != nil {
		return wasRunning, err
	}
	return wasRunning, lock.Close()
}
