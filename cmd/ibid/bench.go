package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/terminal"
)

type benchFlags struct {
	settings
	outputFlags
	mine, retire bool
}

func newBench() *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench [PATH...]",
		Short: "Show what recorded sessions cost, and what ibid would have saved",
		Long: `Replays recorded sessions, gzipped or not, found in the files and folders given,
or else in the current folder. It keeps nothing, and nothing leaves the machine.
It compares every profile and retiring, or with --profile replays only that one.

Every reply is checked: its markers must stand for text that its context was shown,
and unless lean shortened it, it must give back the recorded result, less what tidy
and redaction drop. The exit status is 1 if one fails, if a line is broken, or if
nothing was found. Other files, and a last line that was cut short, are named and skipped.`,
		Example: `  ibid bench --mine
  ibid bench --mine --since 2026-12 --by project
  ibid bench examples --html bench.html`,
		RunE: flags.run,
	}
	flags.settings.addTo(command)
	flags.outputFlags.addTo(command)
	command.Flags().BoolVar(&flags.mine, "mine", false, "read the sessions that your hosts keep in your home folder")
	command.Flags().BoolVar(&flags.retire, "retire", false, "report on a replay in which old results are retired")
	return command
}

// withDefaults adds the hosts' logs under --mine, and otherwise takes no path for the current folder.
func (f *benchFlags) withDefaults(paths []string) ([]string, error) {
	if f.mine {
		userHome, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		return append(paths, setup.FindLogs(knownHosts, userHome)...), nil
	}
	if len(paths) == 0 {
		return []string{"."}, nil
	}
	return paths, nil
}

func (f *benchFlags) run(command *cobra.Command, paths []string) error {
	paths, err := f.withDefaults(paths)
	if err != nil {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	progress := progressBar{out: command.ErrOrStderr()}
	report, err := bench.Run(command.Context(), paths, bench.Options{
		ConfigFile: configFile(), Profile: f.profile, Retire: f.retire, Encoding: f.encoding,
		InputPrice: f.input.value, OutputPrice: f.output.value,
		CacheReadPrice: f.cacheRead.value, CacheWritePrice: f.cacheWrite.value,
		Since: f.since.start, Until: f.until.end, Full: f.full, By: string(f.by),
		HTML: f.html != "", Warnings: command.ErrOrStderr(), Progress: progress.show,
	})
	progress.remove()
	if err != nil {
		return err
	}
	if report.Sessions == 0 {
		return f.nothingFound()
	}
	if err := f.write(command.OutOrStdout(), report); err != nil {
		return err
	}
	if report.Faults > 0 || report.Broken {
		return errReported
	}
	return nil
}

func (f *benchFlags) nothingFound() error {
	if !f.since.start.IsZero() || !f.until.end.IsZero() {
		return errors.New("found no recorded session in that time")
	}
	if f.mine {
		return errors.New("found no recorded session of a host that ibid knows; " +
			"if yours are elsewhere, run: ibid bench PATH")
	}
	return errors.New("found no recorded session; for those that your hosts keep, run: ibid bench --mine")
}

// write prints the figures even if the page cannot be saved.
func (f *benchFlags) write(w io.Writer, report *bench.Report) error {
	var pageErr error
	if f.html != "" {
		pageErr = f.savePage(report.WriteHTML)
	}
	writeFigures := report.WriteText
	switch {
	case f.asJSON:
		writeFigures = report.WriteJSON
	case f.asCSV:
		writeFigures = report.WriteCSV
	}
	return errors.Join(writeFigures(w), pageErr)
}

// progressBar counts files on a terminal, and writes nothing elsewhere.
type progressBar struct {
	out     io.Writer
	display *mpb.Progress
	bar     *mpb.Bar
}

func (p *progressBar) show(done, total int) {
	switch {
	case done == total:
		// The warnings come next, and must not be drawn over.
		p.remove()
	case p.bar != nil:
		p.bar.SetCurrent(int64(done))
	case terminal.Is(p.out):
		p.display = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
		p.bar = p.display.AddBar(int64(total),
			mpb.PrependDecorators(decor.Name("replaying ")),
			mpb.AppendDecorators(decor.CountersNoUnit("%d of %d files")))
	}
}

func (p *progressBar) remove() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.bar = nil
	}
}
