package main

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/text/terminal"
)

// spareThreads keep the cores at work while a commit waits for the disk. Without them it
// also waits behind every running call after each sync, and then all calls wait for it.
const spareThreads = 2

func newServe() *cobra.Command {
	var options daemon.Options
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the service in the foreground",
		Long: `Runs the service on private sockets in ibid's folder. Clients start it on demand,
so this is only needed under a supervisor, as a sidecar or for a fleet.

With --listen it also serves the tenants in the config over TCP, each by its
token (see ibid token). Beyond loopback that needs TLS. It then starts even if a
shared store is not up yet: /livez answers at once, and /readyz once the store does.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			if !terminal.Is(os.Stderr) {
				slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
			}
			if os.Getenv("GOMAXPROCS") == "" {
				runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
			}
			ctx, stop := untilSignal(command.Context())
			defer stop()
			return daemon.Run(ctx, dir, options)
		}),
	}
	flags := command.Flags()
	flags.DurationVar(&options.IdleExit, "idle", 0, "exit after this long without a call, such as 30m (default never)")
	flags.StringVar(&options.Listen, "listen", "", "also serve gRPC and JSON on this HOST:PORT")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "the certificate for --listen, in PEM form")
	flags.StringVar(&options.TLSKey, "tls-key", "", "its key")
	return command
}

func newStop() *cobra.Command {
	return &cobra.Command{
		Use:               "stop",
		Short:             "Stop the local service; what it has stored stays",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			if err := status.CheckNotHung(dir); err != nil {
				return err
			}
			wasRunning, err := daemon.Stop(command.Context(), dir)
			if err != nil {
				return err
			}
			outcome := "The local service is not running."
			if wasRunning {
				outcome = "The local service has stopped."
			}
			warnOfShared(command, dir, "%v can be stopped only on its own machine")
			_, err = fmt.Fprintln(command.OutOrStdout(), outcome)
			return err
		}),
	}
}
