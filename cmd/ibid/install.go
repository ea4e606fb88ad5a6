package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
)

type installFlags struct {
	planFlags
	profile    string
	statusLine bool
}

func newInstall() *cobra.Command {
	var flags installFlags
	command := &cobra.Command{
		Use:   "install [HOST]",
		Short: "Set ibid up in your agent hosts",
		Long: `Without a host, it finds those on this machine, replays their latest logs to show what
ibid would have saved, and installs its plugin in each that you confirm. Nothing leaves
the machine. HOST is ` + hostChoices() + `.

It keeps your other settings and comments. Run it again after moving or upgrading ibid.`,
		Example:   "  ibid install\n  ibid install --yes\n  ibid install hermes --profile observe",
		Args:      optionalHost,
		ValidArgs: hostNames(),
		RunE:      inEnv(flags.run),
	}
	flags.addTo(command, "without a host, set up all that are found")
	addChoice(command, &flags.profile, "profile",
		"also set the profile for all hosts on the local service", config.Profiles())
	command.Flags().BoolVar(&flags.statusLine, "statusline", false,
		"also show fill, cost and saving in Claude Code's status line, unless you have your own")
	return command
}

const checkNote = "To check it: ibid doctor"

func (f *installFlags) run(command *cobra.Command, env setup.Env, args []string) error {
	if len(args) == 0 {
		return f.installFound(command, env)
	}
	host, err := hostNamed(args[0])
	if err != nil {
		return err
	}
	if f.statusLine && host.Name() != claudecode.Host.Name() {
		return unchanged(fmt.Errorf("--statusline is only for %s", claudecode.Host.Name()))
	}
	plan, err := f.plan(host, env)
	if err != nil {
		return unchanged(err)
	}
	plan.Note(checkNote)
	return f.carryOut(command, plan)
}

func (f *installFlags) plan(host setup.Host, env setup.Env) (setup.Plan, error) {
	env.StatusLine = f.statusLine
	plan, err := host.Install(env)
	if err != nil || f.profile == "" {
		return plan, err
	}
	err = planProfile(&plan, host, env, config.Profile(f.profile))
	return plan, err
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
