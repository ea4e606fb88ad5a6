// Command ibid replaces text that an agent's model already has with short references.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/internal/text/terminal"
)

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("already reported")

func main() {
	command, err := newRoot().ExecuteContextC(context.Background())
	if err == nil {
		return
	}
	if status, isStatus := errors.AsType[exitStatus](err); isStatus {
		os.Exit(int(status))
	}
	if !command.HasParent() {
		// Cobra spreads its suggestions over several lines, and a warning is one.
		err = errors.New(suggestionsInLine.Replace(err.Error()))
	}
	if !errors.Is(err, errReported) {
		terminal.Warn(os.Stderr, "%v", err)
	}
	os.Exit(1)
}

var suggestionsInLine = strings.NewReplacer(
	` for "ibid"`, "",
	"\n\nDid you mean this?\n\t", "; did you mean: ",
	"\n\t", ", ",
	"\n", "",
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ibid",
		Short: "Replace text that an agent's model already has with short references",
		Long: `ibid replaces the parts of a tool result that the model already has with one-line
markers, and gives the text back on request.

To begin:
  ibid install    find your agent programs, see what it would save, and set it up
  ibid report     see what it has saved

Environment:
  IBID_HOME    the folder for all state: config, store, socket and log
  IBID_STORE   another store: bolt:///ABSOLUTE/PATH, redis[s]://HOST:PORT or memory://
  IBID_ADDRESS, IBID_TOKEN, IBID_CA
               a shared service, the token for it, and the certificates to trust

Without IBID_ADDRESS, commands use the services that your plugins were installed for.
IBID_ADDRESS=local picks your own.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return errors.New(err.Error() + " (see " + command.CommandPath() + " --help)")
	})
	addGroup(root, "Set up:", newInstall(), newUninstall(), newDoctor(), newConfig(), newPause(), newResume())
	addGroup(root, "Use:", newRun(), newProxy(), newTransform(), newExpand(), newReport(), newBudget(), newBench())
	addGroup(root, "Service:", newStatus(), newStart(), newStop(), newServe(), newToken(), newTenants())
	addGroup(root, "Store:", newForget(), newExport(), newImport(), newCheck())
	addGroup(root, "For hosts:", newHook(), newMCP(), newStatusLine())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// untilSignal is for commands that must clean up. Others just die.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
