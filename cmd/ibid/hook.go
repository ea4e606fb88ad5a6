package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/text/terminal"
)

const homeUsage = "the folder for ibid's state, unless IBID_HOME is set"

func newHook() *cobra.Command {
	var installedHome string
	host := claudecode.Host.Name()
	command := &cobra.Command{
		Use:   "hook " + host,
		Short: "Answer one of Claude Code's classic hooks",
		Long: `Reads one hook payload and writes its reply. Whatever goes wrong, the reply is
valid JSON and the exit status 0. "ibid install claude-code" sets this up.

Environment:
  IBID_TIMEOUT_MS   how long to wait for the service (default 2000)`,
		Args:      oneArgument(host),
		ValidArgs: []string{host},
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] != host {
				return fmt.Errorf("unknown host %q: only %s runs hook commands", args[0], host)
			}
			reply, err := claudecode.Hook(command.Context(), command.InOrStdin(), claudecode.Options(installedHome))
			if err != nil {
				terminal.Warn(command.ErrOrStderr(), "%v", err)
			}
			fmt.Fprintf(terminal.JSONWriter(command.OutOrStdout()), "%s\n", reply)
			return nil
		},
	}
	command.Flags().StringVar(&installedHome, "home", "", homeUsage)
	return command
}
