// Package daemon runs the one service process that owns a home's store.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/sent"
	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/tokens"
)

const watchInterval = time.Second

// Options are what the flags of "ibid serve" say.
type Options struct {
	// IdleExit ends the service after this long without a call. Zero never does.
	IdleExit time.Duration
	// Listen, TLSCert and TLSKey override the config's, unless they are empty.
	Listen, TLSCert, TLSKey string
}

// over returns a copy of c with the options applied.
func (o Options) over(c *config.Config) *config.Config {
	merged := *c
	merged.Serve.Listen = cmp.Or(o.Listen, c.Serve.Listen)
	merged.Serve.TLSCert = cmp.Or(o.TLSCert, c.Serve.TLSCert)
	merged.Serve.TLSKey = cmp.Or(o.TLSKey, c.Serve.TLSKey)
	return &merged
}

// Run serves on the home's sockets until ctx ends, it is stopped or it is idle.
func Run(ctx context.Context, dir home.Dir, options Options) (err error) {
	if err := dir.Create(); err != nil {
		return err
	}
	// This reading serves all of the start. It goes through a watcher, because plugins
	// must learn that redaction is on even if all that follows fails.
	current := options.over(config.Watch(dir.Config(), dir).Current())
	socket, release, err := claim(ctx, dir, current)
	if err != nil {
		return err
	}
	defer release()

	// The first call will need the vocabulary, and reports any failure to load it.
	go func() { _, _ = tokens.Load(string(current.Encoding)) }()
	kept, err := openToServe(ctx, dir, current)
	if err != nil {
		return err
	}
	defer func() {
		damaged := isDamaged(kept)
		err = errors.Join(err, kept.Close())
		if damaged {
			err = errors.Join(err, setAside(dir, store.ErrCorrupt))
		}
	}()

	listeners, err := openListeners(dir, socket, current)
	if err != nil {
		return err
	}
	details := []any{"socket", socket, "pid", os.Getpid(), "version", version.String()}
	if listeners.TCP != nil {
		details = append(details, "address", listeners.TCP.Addr().String())
	}
	slog.Info("serving", details...)
	defer slog.Info("stopped")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go watch(ctx, stop, kept, options.IdleExit > 0)
	serving := server.Options{IdleExit: options.IdleExit, ConfigFile: dir.Config()}
	if socket != "" {
		serving.Home = string(dir)
	}
	// A plugin inside Claude Code cannot list the folder that it writes to.
	go sent.Sweep(dir.Sent(), time.Now())
	return server.New(kept, serving).Serve(ctx, listeners)
}

// openToServe waits for a store only behind TCP. A local client is better told at once what is wrong.
func openToServe(ctx context.Context, dir home.Dir, current *config.Config) (store.Store, error) {
	if isShared() && current.Serve.Listen != "" {
		return openOrAwait(ctx)
	}
	return openOrReplace(dir, current)
}

// watch stops a service whose store is damaged. One that was started on demand also
// stops when its program is replaced, so that the next call starts the new one.
func watch(ctx context.Context, stop func(), kept store.Store, onDemand bool) {
	program, _ := os.Executable()
	original, err := os.Stat(program)
	replaced := func() bool {
		now, statErr := os.Stat(program)
		return onDemand && err == nil && (statErr != nil || !os.SameFile(original, now))
	}
	for ctx.Err() == nil {
		time.Sleep(watchInterval)
		if isDamaged(kept) || replaced() {
			slog.Info("stopping", "damaged_store", isDamaged(kept), "program_replaced", replaced())
			stop()
		}
	}
}
