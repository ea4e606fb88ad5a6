package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/bench/recording"
	"github.com/ibid/ibid/internal/terminal"
)

type benchFlags struct {
	settings
	asJSON bool
}

func newBench() *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench [PATH...]",
		Short: "Measure the saving on recorded sessions",
		Long: `Replays event files and Claude Code transcripts, gzipped or not, found in the
files and folders given, or else in the current folder. It keeps nothing.

Every result is checked: it must be possible to rebuild it from what its context
was shown. The exit status is 1 if one fails, if a line is broken, or if nothing
was found. Files that are not recordings are named and skipped.`,
		Example: "  ibid bench examples\n  ibid bench --json ~/.claude/projects",
		RunE:    flags.run,
	}
	flags.addTo(command)
	command.Flags().BoolVar(&flags.asJSON, "json", false, "write JSON")
	return command
}

func (f *benchFlags) run(command *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	files, err := recording.Find(paths)
	if err != nil {
		return err
	}
	out, warnings := command.OutOrStdout(), command.ErrOrStderr()
	step, finish := showProgress(warnings, len(files))
	report, err := bench.Run(command.Context(), files, bench.Options{Profile: f.profile, Encoding: f.encoding, FileDone: step})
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
	switch {
	case report.Files == 0:
		return errors.New("found no recorded session")
	case f.asJSON:
		err = writeJSON(out, report)
	default:
		err = report.Print(out)
	}
	if err == nil && (len(report.Faults) > 0 || report.Incomplete > 0) {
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
