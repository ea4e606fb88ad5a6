package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

const homeUsage = "the folder for ibid's state, unless IBID_HOME is set"

func newHook() *cobra.Command {
	var installedHome string
	var names []string
	byName := map[string]setup.Description{}
	for _, host := range knownHosts {
		if host.Hook != nil {
			names = append(names, host.Name)
			byName[host.Name] = host
		}
	}
	choices := "one of " + strings.Join(names, ", ")
	command := &cobra.Command{
		Use:   "hook " + strings.Join(names, "|"),
		Short: "Answer one of a host's hook commands",
		Long: `Reads one hook payload and writes its reply. Whatever goes wrong, the reply is
valid JSON and the exit status 0. "ibid install" and "ibid run" set this up.

Environment:
  IBID_TIMEOUT_MS   how long to wait for the service (default 2000)`,
		Args:      oneArgument(choices),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			host, known := byName[args[0]]
			if !known {
				return fmt.Errorf("unknown host %q: use %s", args[0], choices)
			}
			options := host.ClientOptions(installedHome)
			if host.Plugin == nil {
				// Only the proxy's service knows the markers.
				options.Remote = relayService(home.Dir(options.Home), host)
			}
			reply, err := host.Hook(command.Context(), command.InOrStdin(), options)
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
