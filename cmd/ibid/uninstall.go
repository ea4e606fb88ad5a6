package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
)

type uninstallFlags struct {
	planFlags
	all bool
}

func newUninstall() *cobra.Command {
	var flags uninstallFlags
	command := &cobra.Command{
		Use:   "uninstall HOST | --all",
		Short: "Remove the plugin from an agent host, or all of ibid",
		Long: `Removes the plugin from one host, and keeps what is stored. HOST is
` + hostChoices() + `.

With --all it removes every plugin, stops the service, and deletes the store and the
config. Markers in old sessions then no longer expand. Close your hosts first, since
a plugin that is running starts the service again.`,
		Args:      optionalHost,
		ValidArgs: hostNames(),
		RunE:      inEnv(flags.run),
	}
	flags.addTo(command, "go ahead with --all")
	command.Flags().BoolVar(&flags.all, "all", false, "leave nothing but this program")
	return command
}

func (f *uninstallFlags) run(command *cobra.Command, env setup.Env, args []string) error {
	if f.all == (len(args) > 0) {
		return fmt.Errorf("uninstall needs either %s, or --all", hostChoices())
	}
	if f.all {
		return f.purge(command, env)
	}
	host, err := hostNamed(args[0])
	if err != nil {
		return err
	}
	plan, err := planUninstall(host, env)
	if err != nil {
		return unchanged(err)
	}
	return f.carryOut(command, plan)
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

func (f *uninstallFlags) purge(command *cobra.Command, env setup.Env) error {
	plan, err := setup.Purge(hosts, env)
	if err != nil {
		return unchanged(err)
	}
	if f.dryRun {
		return plan.Describe(command.OutOrStdout())
	}
	if err := f.confirmPurge(command, plan); err != nil {
		return unchanged(err)
	}
	if err := status.CheckNotHung(env.Home); err != nil {
		return unchanged(err)
	}
	if _, err := daemon.Stop(command.Context(), env.Home); err != nil {
		return unchanged(err)
	}
	// The service may have written more in the meantime.
	for _, path := range env.Home.Files() {
		plan.Remove(path)
	}
	if home.StoreURL() != "" {
		plan.Note("The store that " + home.StoreVariable + " names is left as it is.")
	}
	plan.Note("Only the program is left. Delete it, or remove the package that brought it: " + env.Binary)
	defer plan.RemoveEmptyFolders(env)
	return plan.Apply(command.OutOrStdout())
}

func (f *uninstallFlags) confirmPurge(command *cobra.Command, plan setup.Plan) error {
	if f.yes || len(plan.Pending()) == 0 {
		return nil
	}
	if !canAsk(command) {
		return errors.New("there is no terminal to ask on: add --yes")
	}
	if err := plan.Describe(command.ErrOrStderr()); err != nil {
		return err
	}
	if !agrees(command, "Go ahead? Markers in old sessions will no longer expand.") {
		return errors.New("you did not agree")
	}
	return nil
}
