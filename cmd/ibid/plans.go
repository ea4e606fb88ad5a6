package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

// planFlags are those that install and uninstall share.
type planFlags struct{ dryRun, yes bool }

func (f *planFlags) addTo(command *cobra.Command, whatYesDoes string) {
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "list the changes and make none")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask: "+whatYesDoes)
}

func (f *planFlags) mustAsk() bool { return !f.yes && !f.dryRun }

func (f *planFlags) carryOut(command *cobra.Command, plan setup.Plan) error {
	if f.dryRun {
		return plan.Describe(command.OutOrStdout())
	}
	return plan.Apply(command.OutOrStdout())
}

func unchanged(cause error) error { return fmt.Errorf("%w; nothing was changed", cause) }

// inEnv tells a command where things are on this machine.
func inEnv(run func(*cobra.Command, setup.Env, []string) error) func(*cobra.Command, []string) error {
	return inHome(func(command *cobra.Command, dir home.Dir, args []string) error {
		env, err := setup.NewEnv(dir)
		if err != nil {
			return err
		}
		return run(command, env, args)
	})
}

func hostNames() (names []string) {
	for _, host := range hosts {
		names = append(names, host.Name())
	}
	return names
}

func hostChoices() string { return "one of " + strings.Join(hostNames(), ", ") }

func optionalHost(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return oneArgument(hostChoices())(command, args)
}

// hostNamed also knows the hosts with no plugin, which answer with what to do instead.
func hostNamed(name string) (setup.Host, error) {
	for _, host := range slices.Concat(hosts, setup.Relayed(knownHosts)) {
		if host.Name() == name {
			return host, nil
		}
	}
	return nil, fmt.Errorf("unknown host %q: use %s. Strands takes an npm package instead", name, hostChoices())
}
