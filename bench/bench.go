// Package bench measures what ibid would have saved in recorded agent sessions, as
// "ibid bench" does. It replays them through the same pipeline as the service, audits
// every reply, and adds up the savings. It keeps nothing, and needs no service.
package bench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/report/timeline"
	"github.com/ibid/ibid/internal/text/terminal"
)

// Options configures a run. The zero value compares every profile at the default
// settings. Later releases add fields, so set them by name.
type Options struct {
	// ConfigFile is the path of a config file, which need not exist. The IBID_ variables
	// override it, and the fields below override both. Its command, budgets, holdout and pause do not act.
	ConfigFile string
	// Profile is the only profile to replay, such as "exact". If it is empty, the report
	// is on the config's profile, and compares the others with it.
	Profile string
	// Retire replays with old results retired, as the config's retire does.
	Retire bool
	// Encoding is the vocabulary to count in, such as "o200k_base".
	Encoding string
	// Each price is that of a million tokens, for every model. Nil means the model's own.
	InputPrice, CacheReadPrice, CacheWritePrice, OutputPrice *float64
	// If either is set, only what was recorded from Since and before Until counts.
	Since, Until time.Time

	// Full makes Report.WriteText write every table, and not only the summary.
	Full bool
	// By makes it list the spending by "day", "month", "project" or "model".
	By string

	// HTML keeps the text of results in memory, which Report.WriteHTML needs.
	HTML bool
	// Warnings, if set, gets a line for each problem in the config, for each file or line
	// that was skipped, and for each reply that failed the audit.
	Warnings io.Writer
	// Progress, if set, is called before the first file and after each one. Calls do not overlap.
	Progress func(done, total int)
}

// Run replays the recordings among paths, which are files or folders, on every core.
// A path that does not exist is an error. A file or line that cannot be read is not:
// it is skipped and counted in the report, which may then have no sessions.
func Run(ctx context.Context, paths []string, options Options) (*Report, error) {
	files, err := recording.Find(paths)
	if err != nil {
		return nil, err
	}
	c, err := options.config()
	if err != nil {
		return nil, err
	}
	for _, problem := range c.Problems {
		options.warn("part of the config is ignored: %s", problem)
	}
	whole, err := replayFiles(ctx, files, c, options)
	if err != nil {
		return nil, err
	}
	for _, skipped := range whole.Skipped {
		options.warn("skipped %s: %s", skipped.File, skipped.Cause)
	}
	for _, fault := range whole.Faults {
		options.warn("FAULT in %s: %s", fault.File, fault.Cause)
	}
	return newReport(whole, options), nil
}

func (o Options) warn(format string, args ...any) {
	if o.Warnings != nil {
		terminal.Warn(o.Warnings, format, args...)
	}
}

func (o Options) progress(done, total int) {
	if o.Progress != nil {
		o.Progress(done, total)
	}
}

// config loads the config and applies the options that override it.
func (o Options) config() (*config.Config, error) {
	c := config.Load(o.ConfigFile)
	for _, err := range []error{
		setChoice(&c.Profile, "Profile", o.Profile, config.Profiles()),
		setChoice(&c.Encoding, "Encoding", o.Encoding, config.Encodings()),
		setChoice(new(report.Grouping), "By", o.By, report.Groupings()),
		checkPrice("InputPrice", o.InputPrice),
		checkPrice("CacheReadPrice", o.CacheReadPrice),
		checkPrice("CacheWritePrice", o.CacheWritePrice),
		checkPrice("OutputPrice", o.OutputPrice),
	} {
		if err != nil {
			return nil, err
		}
	}
	c.Retire = c.Retire || o.Retire
	c.PriceOverride = price.Changes{
		Input: o.InputPrice, CacheRead: o.CacheReadPrice, CacheWrite: o.CacheWritePrice, Output: o.OutputPrice,
	}
	return c, nil
}

func setChoice[T ~string](setting *T, option, value string, choices []T) error {
	if value == "" {
		return nil
	}
	if !slices.Contains(choices, T(value)) {
		return fmt.Errorf("the option %s is %q: use one of %q", option, value, choices)
	}
	*setting = T(value)
	return nil
}

func checkPrice(option string, value *float64) error {
	if value != nil && (*value < 0 || math.IsNaN(*value) || math.IsInf(*value, 0)) {
		return fmt.Errorf("the option %s is %v: use a price such as 3.75", option, *value)
	}
	return nil
}

// settings are those of the config, with the options' times.
func (o Options) settings(c *config.Config) (report.Settings, error) {
	settings, err := report.SettingsOf(c)
	settings.Window = timeline.Window{Since: o.Since, Until: o.Until}
	return settings, err
}
