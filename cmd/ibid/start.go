package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/launch"
	"github.com/ibid/ibid/internal/local/status"
)

func newStart() *cobra.Command {
	return &cobra.Command{
		Use:   "start",
		Short: "Start the local service in the background, and print its HTTP socket",
		Long: `Starts the service unless it is running, waits until it answers, and prints the
path of its socket for JSON over HTTP. Plugins run this when nothing answers.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			if err := status.CheckNotHung(dir); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), patience)
			defer cancel()
			if err := new(launch.Launcher).Ensure(ctx, binary, dir); err != nil {
				return fmt.Errorf("start the service: %w", err)
			}
			socket, err := dir.HTTPSocket()
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), socket)
			}
			return err
		}),
	}
}
