package bench

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/bench/internal/family"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/report"
)

// run is what all workers share.
type run struct {
	// inert is the config less all that would act outside the replay, or depend on the day.
	inert    *config.Config
	settings report.Settings
	// profiles are those to replay. The report is on the config's, which is among them.
	profiles []config.Profile
	html     bool
	workers  *errgroup.Group
}

func newRun(c *config.Config, options Options) (*run, error) {
	settings, err := options.settings(c)
	if err != nil {
		return nil, err
	}
	inert, defaults := *c, config.Default()
	inert.Command, inert.Budget, inert.Paused = defaults.Command, defaults.Budget, false
	profiles := []config.Profile{c.Profile}
	if options.Profile == "" {
		// Observe changes no text, so there is nothing to compare.
		profiles = slices.DeleteFunc(config.Profiles(), func(p config.Profile) bool {
			return p == config.Observe && p != c.Profile
		})
	}
	return &run{inert: &inert, settings: settings, profiles: profiles, html: options.HTML}, nil
}

func replayFiles(ctx context.Context, files []string, c *config.Config, options Options) (*outcome, error) {
	r, err := newRun(c, options)
	if err != nil {
		return nil, err
	}
	options.progress(0, len(files))
	families, err := family.Gather(ctx, files)
	if err != nil {
		return nil, err
	}
	r.workers, ctx = errgroup.WithContext(ctx)
	r.workers.SetLimit(runtime.GOMAXPROCS(0))

	var mu sync.Mutex
	whole, done := r.newOutcome(), 0
	for _, related := range families {
		r.workers.Go(func() error {
			part, read, err := r.replayFamily(ctx, related)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			whole.merge(part)
			for range read {
				done++
				options.progress(done, len(files))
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
