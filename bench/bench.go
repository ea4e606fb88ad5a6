// Package bench replays recorded sessions through the same pipeline as the
// service, audits every reply, and adds up the savings.
package bench

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
)

// Options configures a run. The zero value uses the defaults.
type Options struct {
	// Config gives the profile to report on, and the settings of the stages. Its
	// command, budgets and pause do not act.
	Config *config.Config
	// AllProfiles also replays every other profile that changes text.
	AllProfiles bool
	// Page collects what Report.WritePage needs.
	Page bool
	// FileDone, if set, is called after each file, from any goroutine.
	FileDone func()
}

// run is what all workers share.
type run struct {
	Options
	settings report.Settings
	// inert is Config less all that would act outside the replay, or depend on the day.
	inert    *config.Config
	profiles []config.Profile
	workers  *errgroup.Group
}

// Run replays files on every core. It keeps nothing, and needs no service. A file
// or line that cannot be read is listed in the report and is no error.
func Run(ctx context.Context, files []string, options Options) (*Report, error) {
	if options.Config == nil {
		options.Config = config.Default()
	}
	settings, err := report.SettingsOf(options.Config)
	if err != nil {
		return nil, err
	}
	inert, defaults := *options.Config, config.Default()
	inert.Command, inert.Budget, inert.Paused = defaults.Command, defaults.Budget, false
	r := &run{Options: options, settings: settings, inert: &inert}
	r.profiles = slices.DeleteFunc(config.Profiles(), func(p config.Profile) bool {
		return p != inert.Profile && (!options.AllProfiles || p == config.Observe)
	})
	r.workers, ctx = errgroup.WithContext(ctx)
	r.workers.SetLimit(runtime.GOMAXPROCS(0))

	whole := r.newReport()
	var mu sync.Mutex
	for _, file := range files {
		r.workers.Go(func() error {
			part, err := r.replayFile(ctx, file)
			if err != nil {
				return err
			}
			mu.Lock()
			whole.merge(part)
			mu.Unlock()
			if options.FileDone != nil {
				options.FileDone()
			}
			return nil
		})
	}
	if err := r.workers.Wait(); err != nil {
		return nil, err
	}
	whole.finish()
	return whole, nil
}
