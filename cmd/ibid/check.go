package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
)

func newCheck() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Verify the store's file",
		Long: `Stops the service, then verifies every page and checksum of the bbolt file, and
that every marker has its text. It changes nothing in the file.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			if err := prepareForStore(command, dir); err != nil {
				return err
			}
			path, err := daemon.Check(command.Context(), dir)
			outcome := terminal.Line(path) + " is sound."
			switch {
			case errors.Is(err, store.ErrCorrupt):
				return fmt.Errorf("%w. Damaged text is never served. To start afresh, move %s away", err, path)
			case err != nil:
				return err
			case path == "":
				outcome = "There is no bbolt file to check."
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), outcome)
			return err
		}),
	}
}
