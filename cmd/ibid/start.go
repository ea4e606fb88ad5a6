package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/launch"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/local/version"
)

func newStart() *cobra.Command {
	var replace bool
	start := &cobra.Command{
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
			if replace {
				if err := stopOtherVersion(ctx, dir); err != nil {
					return fmt.Errorf("stop the service: %w", err)
				}
			}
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
	start.Flags().BoolVar(&replace, "replace", false, "first stop a running service of another version")
	return start
}

func stopOtherVersion(ctx context.Context, dir home.Dir) error {
	local, err := client.New(client.Options{
		Home: string(dir), Remote: client.Remote{Address: client.Local}, NoAutoStart: true, Timeout: patience,
	})
	if err != nil {
		return err
	}
	defer local.Close()
	running, err := local.Status(ctx)
	if errors.Is(err, client.ErrUnavailable) {
		return nil
	}
	if err != nil || running.GetVersion() == version.String() {
		return err
	}
	_, err = daemon.Stop(ctx, dir)
	return err
}
