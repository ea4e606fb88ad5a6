package main

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/terminal"
)

type benchFlags struct {
	settings
	outputFlags
	mine bool
}

func newBench() *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench [PATH...]",
		Short: "Measure the saving on recorded sessions",
		Long: `Replays recorded sessions, gzipped or not, found in the files and folders given,
or else in the current folder. It keeps nothing, and nothing leaves the machine.
It compares every profile, or with --profile replays only that one.

Every reply is checked: its markers must stand for text that its context was shown,
and unless lean shortened it, it must give back the recorded result, less what tidy
and redaction drop. The exit status is 1 if one fails, if a line is broken, or if
nothing was found. Other files, and a last line that was cut short, are named and skipped.`,
		Example: "  ibid bench --mine\n  ibid bench examples --html bench.html",
		RunE:    flags.run,
	}
	flags.settings.addTo(command)
	flags.outputFlags.addTo(command)
	command.Flags().BoolVar(&flags.mine, "mine", false, "read the sessions that your hosts keep in your home folder")
	return command
}

func (f *benchFlags) find(paths []string) ([]string, error) {
	if f.mine {
		userHome, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		paths = append(paths, bench.Mine(userHome)...)
	} else if len(paths) == 0 {
		paths = []string{"."}
	}
	return bench.Find(paths)
}

func (f *benchFlags) options(warnings io.Writer) bench.Options {
	c := config.Load(configFile())
	for _, problem := range c.Problems {
		terminal.Warn(warnings, "part of the config is ignored: %s", problem)
	}
	c.Profile, c.Encoding = cmp.Or(config.Profile(f.profile), c.Profile), cmp.Or(config.Encoding(f.encoding), c.Encoding)
	f.input.override(&c.Prices.Input)
	f.cacheRead.override(&c.Prices.CacheRead)
	f.cacheWrite.override(&c.Prices.CacheWrite)
	f.output.override(&c.Prices.Output)
	return bench.Options{Config: c, AllProfiles: f.profile == "", Page: f.html != ""}
}

func (f *benchFlags) run(command *cobra.Command, paths []string) error {
	files, err := f.find(paths)
	if err = cmp.Or(err, f.checkPage()); err != nil {
		return err
	}
	warnings := command.ErrOrStderr()
	options := f.options(warnings)
	step, finish := showProgress(warnings, len(files))
	options.FileDone = step
	report, err := bench.Run(command.Context(), files, options)
	finish()
	if err != nil {
		return err
	}
	for _, skipped := range report.Skipped {
		terminal.Warn(warnings, "skipped %s: %s", skipped.File, skipped.Cause)
	}
	for _, fault := range report.Faults {
		terminal.Warn(warnings, "FAULT in %s: %s", fault.File, fault.Cause)
	}
	if report.Sessions == 0 && f.mine {
		return errors.New("found no recorded session of Claude Code, OpenClaw, Hermes, Codex or pi; if yours are elsewhere, run: ibid bench PATH")
	}
	if report.Sessions == 0 {
		return errors.New("found no recorded session; for those that your hosts keep, run: ibid bench --mine")
	}
	if options.Page {
		err = f.savePage(report.WritePage)
	}
	if err = errors.Join(f.print(command.OutOrStdout(), report), err); err == nil && (len(report.Faults) > 0 || report.Broken) {
		return errReported
	}
	return err
}

func showProgress(w io.Writer, total int) (step, finish func()) {
	if !terminal.Is(w) || total == 0 {
		return nil, func() {}
	}
	progress := mpb.New(mpb.WithOutput(w), mpb.WithWidth(40))
	bar := progress.AddBar(int64(total), mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name("replaying ")), mpb.AppendDecorators(decor.CountersNoUnit("%d of %d files")))
	return bar.Increment, func() {
		bar.Abort(true)
		progress.Wait()
	}
}
