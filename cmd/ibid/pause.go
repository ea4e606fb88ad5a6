package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/home"
)

func newPause() *cobra.Command {
	return &cobra.Command{
		Use:               "pause",
		Short:             "Leave results as they are, from the next one on",
		Long:              "Puts every session under the observe profile until ibid resume. Markers still expand,\nand redaction stays on. It does not reach a shared service.",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			if err := dir.Create(); err != nil {
				return err
			}
			if err := os.WriteFile(dir.Paused(), nil, 0o600); err != nil {
				return err
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), "Paused. Results are counted and not shortened until: ibid resume")
			return err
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
			outcome := "Resumed."
			if err := os.Remove(dir.Paused()); errors.Is(err, fs.ErrNotExist) {
				outcome = "ibid was not paused."
			} else if err != nil {
				return err
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), outcome)
			return err
		}),
	}
}
