package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/transfer"
	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/store"
)

const directAccess = `

It opens the store that IBID_STORE names, not a service. If that is a file, the local
service is stopped meanwhile, and results pass through unchanged.`

func newExport() *cobra.Command {
	var selection transfer.Selection
	var output string
	command := &cobra.Command{
		Use:   "export [SESSION...]",
		Short: "Write sessions to a file, as a backup or for another store",
		Long: `Writes the sessions' records, markers and text, compressed and not encrypted. With no
SESSION it writes all of them, and the totals of each day.` + directAccess,
		Example:           "  ibid export -o backup.ibid\n  ibid export | IBID_STORE=redis://HOST:6379 ibid import -",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, sessions []string) error {
			// An empty export would pass for a backup.
			if service := servicesInUse(dir)[0]; !service.IsLocal() && !storeIsGiven() && !hasStoreFile(dir) {
				return fmt.Errorf("cannot export from %v: run this on its own machine, or set IBID_STORE", service)
			}
			var outcome transfer.Outcome
			selection.Sessions = sessions
			export := func(w io.Writer) error {
				return withStore(command, dir, func(ctx context.Context, s store.Store) (err error) {
					outcome, err = transfer.Export(ctx, s, w, selection)
					return err
				})
			}
			var err error
			switch {
			case output != "" && output != "-":
				err = writePrivately(output, export)
			case terminal.Is(command.OutOrStdout()):
				err = errors.New("an export is not text: redirect it to a file, or use --output FILE")
			default:
				makePrivate(command.OutOrStdout())
				err = export(command.OutOrStdout())
			}
			if err != nil {
				return err
			}
			if terminal.Is(command.ErrOrStderr()) {
				fmt.Fprintf(command.ErrOrStderr(), "Sessions exported: %d.\n", outcome.Moved)
			}
			return warnOf(command, outcome.Problems)
		}),
	}
	command.Flags().StringVar(&selection.Tenant, "tenant", "", "export only the tenant with this `NAME` (default all)")
	command.Flags().StringVarP(&output, "output", "o", "", "write this `FILE`, which appears only once it is whole")
	return command
}

func newImport() *cobra.Command {
	var options transfer.Options
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the sessions of an export to the store",
		Long: `Adds what FILE has and the store lacks; "-" is standard input. A session that has moved
on in the store stays as it is, so importing twice is harmless.

If agents have gone on since the export, as with any backup, use --restore. The file
cannot know what they have compacted since.` + directAccess,
		Args: oneArgument("the file to import"),
		RunE: inHome(func(command *cobra.Command, dir home.Dir, args []string) error {
			input := command.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				input = file
			}
			var outcome transfer.Outcome
			err := withStore(command, dir, func(ctx context.Context, s store.Store) (err error) {
				outcome, err = transfer.Import(ctx, s, input, options)
				return err
			})
			if err == nil || outcome.Moved > 0 {
				const summary = "Sessions imported: %d. Already there: %d. Left as they are, having moved on: %d.\n"
				fmt.Fprintf(command.OutOrStdout(), summary, outcome.Moved, outcome.Present, outcome.Kept)
			}
			reported := warnOf(command, outcome.Problems)
			return cmp.Or(err, reported)
		}),
	}
	command.Flags().StringVar(&options.Tenant, "tenant", "", "import only the tenant with this `NAME` (default all)")
	command.Flags().BoolVar(&options.Restore, "restore", false, "start each context empty; markers and reports carry over")
	return command
}

func withStore(command *cobra.Command, dir home.Dir, use func(context.Context, store.Store) error) error {
	if err := prepareForStore(command, dir); err != nil {
		return err
	}
	ctx, stop := untilSignal(command.Context())
	defer stop()
	// A read from a pipe does not notice the first signal, so a second one kills.
	context.AfterFunc(ctx, stop)
	return daemon.WithStore(ctx, dir, func(s store.Store) error { return use(ctx, s) })
}

// prepareForStore comes before a command opens the store itself, which a shared
// service's users cannot do.
func prepareForStore(command *cobra.Command, dir home.Dir) error {
	if !storeIsGiven() {
		warnOfShared(command, dir, command.Name()+" works on the local store, and cannot reach that of %v")
	}
	return status.CheckNotHung(dir)
}

func storeIsGiven() bool { return home.StoreURL() != "" }

func warnOf(command *cobra.Command, problems []error) error {
	for _, problem := range problems {
		terminal.Warn(command.ErrOrStderr(), "%v", problem)
	}
	if len(problems) > 0 {
		return errReported
	}
	return nil
}
