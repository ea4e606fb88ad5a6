package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

const cannotPause = "cannot pause %v, so folding goes on there. " +
	"Instead, start the host with IBID_PROFILE=observe in its environment"

func newPause() *cobra.Command {
	return &cobra.Command{
		Use:   "pause",
		Short: "Leave results as they are, from the next one on",
		Long: `Puts every session under the observe profile until ibid resume. Markers still expand,
and redaction stays on. A shared service cannot be paused from another machine: if one
is in use, this says so, and the exit status is 1.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			services := servicesInUse(dir)
			var problems []error
			for _, service := range sharedAmong(services) {
				problems = append(problems, fmt.Errorf(cannotPause, service))
			}
			if !services[0].IsLocal() {
				return warnOf(command, problems)
			}
			if err := dir.Create(); err != nil {
				return err
			}
			if err := os.WriteFile(dir.Paused(), nil, 0o600); err != nil {
				return err
			}
			outcome := "Paused. Results are counted and not shortened until: ibid resume"
			if len(problems) > 0 {
				outcome = fmt.Sprintf("Only %v is paused, until: ibid resume", services[0])
			}
			if _, err := fmt.Fprintln(command.OutOrStdout(), terminal.Line(outcome)); err != nil {
				return err
			}
			return warnOf(command, problems)
		}),
	}
}

func newResume() *cobra.Command {
	return &cobra.Command{
		Use:               "resume",
		Short:             "End a pause",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			resumed, notPaused := "Resumed.", "ibid was not paused."
			if len(sharedAmong(servicesInUse(dir))) > 0 {
				resumed, notPaused = "The local service has resumed.", "The local service was not paused."
			}
			outcome := resumed
			if err := os.Remove(dir.Paused()); errors.Is(err, fs.ErrNotExist) {
				outcome = notPaused
			} else if err != nil {
				return err
			}
			warnOfShared(command, dir, "%v can be paused and resumed only on its own machine")
			_, err := fmt.Fprintln(command.OutOrStdout(), outcome)
			return err
		}),
	}
}
