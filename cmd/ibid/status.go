package main

import (
	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/internal/status"
)

func newStatus() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:               "status",
		Short:             "Show the service and its store, without starting it",
		Long:              "Shows the service and its store, without starting it. The counts include the test\nsessions of ibid doctor, which ibid report leaves out.",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			c, err := connect(client.Options{NoAutoStart: true})
			if err != nil {
				return err
			}
			defer c.Close()
			found, err := status.Read(command.Context(), c, dir)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(command.OutOrStdout(), found)
			}
			return found.Print(command.OutOrStdout())
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}
