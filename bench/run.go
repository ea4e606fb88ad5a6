package bench

import (
	"context"
	"runtime"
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
	// setups are those to replay. The report is on the config's, which is among them.
	setups  []setup
	html    bool
	workers *errgroup.Group
}

// setup is one way to replay a session.
type setup struct {
	profile config.Profile
	retire  bool
}

func setupOf(c *config.Config) setup {
	return setup{profile: c.Profile, retire: c.Retire && c.Profile != config.Observe}
}

func (s setup) String() string {
	switch {
	case s.retire:
		return string(s.profile) + report.WithRetiring
	case s.profile == config.Observe:
		return string(s.profile) + " (estimate)"
	}
	return string(s.profile)
}

// everySetup has each profile that changes text, and the config's with retiring too.
func everySetup(c *config.Config) (setups []setup) {
	for _, profile := range config.Profiles() {
		if profile != config.Observe || profile == c.Profile {
			setups = append(setups, setup{profile: profile})
		}
	}
	if c.Profile != config.Observe {
		setups = append(setups, setup{profile: c.Profile, retire: true})
	}
	return setups
}

func newRun(c *config.Config, options Options) (*run, error) {
	settings, err := options.settings(c)
	if err != nil {
		return nil, err
	}
	inert, defaults := *c, config.Default()
	inert.Command, inert.Budget, inert.Paused = defaults.Command, defaults.Budget, false
	inert.HoldoutPercent = 0
	setups := []setup{setupOf(c)}
	if options.Profile == "" {
		setups = everySetup(c)
	}
	return &run{inert: &inert, settings: settings, setups: setups, html: options.HTML}, nil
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
