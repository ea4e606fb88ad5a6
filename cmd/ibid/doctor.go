package main

import (
	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/doctor"
	"github.com/ibid/ibid/internal/cli/setup"
)

func newDoctor() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the service and each installed plugin",
		Long: `Sends a repeat through the service and through each installed plugin, expands its
marker, and names what is wrong with the fix. The exit status is 1 on a problem.
It starts Claude Code once, against a scripted model, to see which route is in use.
Its test sessions count against no budget, and are removed afterwards.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inEnv(func(command *cobra.Command, env setup.Env, _ []string) (err error) {
			report := doctor.Examine(command.Context(), env, hosts, setup.Relayed(knownHosts)...)
			if asJSON {
				err = writeJSON(command.OutOrStdout(), report)
			} else {
				err = report.Print(command.OutOrStdout())
			}
			if err == nil && !report.Healthy() {
				return errReported
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}
