package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/terminal"
)

const homeUsage = "the folder for ibid's state, unless IBID_HOME is set"

func newHook() *cobra.Command {
	var installedHome string
	var names, titles []string
	byName := map[string]setup.Description{}
	for _, host := range knownHosts {
		if host.Hook != nil {
			names = append(names, host.Name)
			titles = append(titles, host.Title)
			byName[host.Name] = host
		}
	}
	choices := strings.Join(names, " or ")
	command := &cobra.Command{
		Use:   "hook " + strings.Join(names, "|"),
		Short: "Answer one of " + strings.Join(titles, "'s or ") + "'s classic hooks",
		Long: `Reads one hook payload and writes its reply. Whatever goes wrong, the reply is
valid JSON and the exit status 0. "ibid install ` + choices + `" sets this up.

Environment:
  IBID_TIMEOUT_MS   how long to wait for the service (default 2000)`,
		Args:      oneArgument(choices),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			host, known := byName[args[0]]
			if !known {
				return fmt.Errorf("unknown host %q: only %s runs hook commands", args[0], choices)
			}
			reply, err := host.Hook(command.Context(), command.InOrStdin(), host.ClientOptions(installedHome))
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
