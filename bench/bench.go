// Package bench replays recorded sessions through the same pipeline as the
// service, audits every reply, and adds up the savings.
package bench

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/tokens"
)

// Options configures a run. The zero value uses the defaults.
type Options struct {
	Profile, Encoding string
	// FileDone, if set, is called after each file, from any goroutine.
	FileDone func()
}

// Run replays files on every core. It keeps nothing, and needs no service. A file
// or line that cannot be read is listed in the report and is no error.
func Run(ctx context.Context, files []string, options Options) (*Report, error) {
	counter, err := tokens.Load(options.Encoding)
	if err != nil {
		return nil, err
	}
	report := newReport(options, counter)
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		group.Go(func() error {
			part := newReport(options, counter)
			if err := replayFile(ctx, file, part); err != nil {
				return err
			}
			mu.Lock()
			report.add(part)
			mu.Unlock()
			if options.FileDone != nil {
				options.FileDone()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report.finish()
	return report, nil
}
