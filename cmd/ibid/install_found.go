package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/terminal"
)

// installFound is "ibid install" with no host.
func (f *installFlags) installFound(command *cobra.Command, env setup.Env) error {
	found := setup.Find(knownHosts, env.UserHome)
	if len(found) == 0 {
		return fmt.Errorf("found no host on the PATH, and no logs of one; name %s", hostChoices())
	}
	if err := showSavings(command, found, f.profile); err != nil {
		return err
	}
	needsPlugin := func(host setup.Found) bool { return host.Plugin != nil }
	if f.mustAsk() && !canAsk(command) && slices.ContainsFunc(found, needsPlugin) {
		return unchanged(errors.New("there is no terminal to ask on: add --yes to set up all of these, or name a host"))
	}
	var failure error
	var ending []string
	for _, host := range found {
		switch {
		case host.Plugin == nil:
			ending = append(ending, fmt.Sprintf("%s needs no plugin. Start it with: ibid run -- %s", host.Title, host.Program()))
		case f.mustAsk() && !agrees(command, "Set up "+host.Title+"?"):
		default:
			// One host's broken config need not keep the others from being set up.
			if err := f.installOne(command, setup.NewHost(host.Description), env); err != nil {
				terminal.Warn(command.ErrOrStderr(), "%s is not set up: %v", host.Title, err)
				failure = errReported
			}
		}
	}
	if !slices.ContainsFunc(found, needsPlugin) && f.profile != "" {
		ending = append(ending, "To set the profile: ibid config set profile "+f.profile)
	}
	for _, line := range append(ending, checkNote) {
		fmt.Fprintln(command.OutOrStdout(), line)
	}
	return failure
}

func (f *installFlags) installOne(command *cobra.Command, host setup.Host, env setup.Env) error {
	plan, err := f.plan(host, env)
	if err != nil {
		return err
	}
	return f.carryOut(command, plan)
}
