package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
)

func newInstall() *cobra.Command {
	var profile string
	var statusLine bool
	planInstall := func(host setup.Host, env setup.Env) (setup.Plan, error) {
		if statusLine && host.Name() != claudecode.Host.Name() {
			return setup.Plan{}, fmt.Errorf("--statusline is only for %s", claudecode.Host.Name())
		}
		env.StatusLine = statusLine
		plan, err := host.Install(env)
		if err != nil {
			return plan, err
		}
		if profile != "" {
			if err := planProfile(&plan, host, env, config.Profile(profile)); err != nil {
				return plan, err
			}
		}
		plan.Note("To check it: ibid doctor")
		return plan, nil
	}
	command := newHostCommand("install", "Install the plugin into an agent host", planInstall)
	command.Long += "\nIt keeps your other settings and comments. Run it again after moving or upgrading ibid."
	command.Example = "  ibid install claude-code\n  ibid install hermes --profile observe"
	addChoice(command, &profile, "profile", "also set the profile for all hosts on the local service", config.Profiles())
	command.Flags().BoolVar(&statusLine, "statusline", false,
		"also show fill, cost and saving in Claude Code's status line, unless you have your own")
	return command
}

// planProfile sets the profile in the config, which only the local service reads.
func planProfile(plan *setup.Plan, host setup.Host, env setup.Env, profile config.Profile) error {
	if address := plan.Remote().Address; address != "" {
		return fmt.Errorf("--profile cannot reach the shared service at %s, which has a config of its own. "+
			"Install without it, and start %s with IBID_PROFILE=%s in its environment", address, host.Name(), profile)
	}
	text, err := config.With(env.Home.Config(), "profile", string(profile))
	if err != nil {
		return err
	}
	plan.Changes = append([]setup.Change{{Path: env.Home.Config(), Data: text}}, plan.Changes...)
	// What the other plugins use does not depend on this environment.
	env.Remote = setup.Remote{}
	others := slices.DeleteFunc(slices.Clone(hosts), func(other setup.Host) bool { return other.Name() == host.Name() })
	for _, service := range sharedAmong(env.Services(others)) {
		plan.Note(fmt.Sprintf("The profile does not apply to %v.", service))
	}
	return nil
}

func newUninstall() *cobra.Command {
	return newHostCommand("uninstall", "Remove the plugin from an agent host", planUninstall)
}

func planUninstall(host setup.Host, env setup.Env) (setup.Plan, error) {
	plan, err := host.Uninstall(env)
	if address := setup.RecordedIn(host.Folder(env)).Address; address != "" {
		plan.Note("Old sessions may still hold markers. Their text is at " + address +
			", and the token goes with the plugin. " +
			"With IBID_ADDRESS and IBID_TOKEN set, this gives it back: ibid expand ID")
		plan.Note("To remove that text for good, with the same variables: ibid forget SESSION")
		return plan, err
	}
	plan.Note("Old sessions may still hold markers. While you keep this program and " +
		string(env.Home) + ", this gives their text back: ibid expand ID")
	plan.Note("To remove that text for good: ibid forget --all")
	return plan, err
}

func newHostCommand(name, short string, plan func(setup.Host, setup.Env) (setup.Plan, error)) *cobra.Command {
	var names []string
	byName := map[string]setup.Host{}
	for _, host := range hosts {
		names = append(names, host.Name())
		byName[host.Name()] = host
	}
	// These are not offered, but answer with what to do instead.
	for _, host := range setup.Relayed(knownHosts) {
		byName[host.Name()] = host
	}
	choices := "one of " + strings.Join(names, ", ")
	var dryRun bool
	command := &cobra.Command{
		Use:       name + " HOST",
		Short:     short,
		Long:      short + ". HOST is " + choices + ".",
		Args:      oneArgument(choices),
		ValidArgs: names,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, args []string) error {
			if byName[args[0]] == nil {
				return fmt.Errorf("unknown host %q: use %s. Strands takes an npm package instead", args[0], choices)
			}
			env, err := setup.NewEnv(dir)
			if err != nil {
				return err
			}
			planned, err := plan(byName[args[0]], env)
			switch {
			case err != nil:
				return fmt.Errorf("%w; nothing was changed", err)
			case dryRun:
				return planned.Describe(command.OutOrStdout())
			}
			return planned.Apply(command.OutOrStdout())
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "list the changes and make none")
	return command
}
