package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/daemon"
	"github.com/ibid/ibid/internal/home"
)

func newServe() *cobra.Command {
	var idle time.Duration
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the service in the foreground",
		Long: `Runs the service on a private socket in ibid's folder. Clients start it on demand,
so this is only needed under a supervisor or as a sidecar.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			ctx, stop := untilSignal(command.Context())
			defer stop()
			return daemon.Run(ctx, dir, idle)
		}),
	}
	command.Flags().DurationVar(&idle, "idle", 0, "exit after this long without a call, such as 30m (default never)")
	return command
}

func newStop() *cobra.Command {
	return &cobra.Command{
		Use:               "stop",
		Short:             "Stop the service; what it has stored stays",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			c, err := connect(client.Options{NoAutoStart: true})
			if err != nil {
				return err
			}
			err = c.Stop(command.Context())
			c.Close()
			outcome := "The service is not running."
			if !errors.Is(err, client.ErrUnavailable) {
				if err != nil {
					return err
				}
				if err := daemon.WaitStopped(command.Context(), dir); err != nil {
					return err
				}
				outcome = "The service has stopped."
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), outcome)
			return err
		}),
	}
}
