package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
)

func newStatus() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the service and its store, without starting it",
		Long: `Shows each service in use and its store, without starting it. In JSON, those after
the first are under "others".`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			var all []status.Status
			var problems []error
			for _, service := range servicesInUse(dir) {
				err := withClient(dir, service, client.Options{NoAutoStart: true}, func(c *client.Client) error {
					found, err := status.Read(command.Context(), c, dir)
					if err == nil {
						found.Hosts = service.Hosts
						all = append(all, found)
					}
					return err
				})
				if err != nil {
					problems = append(problems, err)
				}
			}
			if err := printStatuses(command.OutOrStdout(), all, asJSON); err != nil {
				return err
			}
			return warnOf(command, problems)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}

func printStatuses(w io.Writer, all []status.Status, asJSON bool) error {
	// The misses are counted for the folder, whichever service was missed.
	for i := 1; i < len(all); i++ {
		all[i].Missed = all[i].Missed[:0]
	}
	if asJSON && len(all) > 0 {
		all[0].Others = all[1:]
		return writeJSON(w, all[0])
	}
	for i, found := range all {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := found.Print(w); err != nil {
			return err
		}
	}
	return nil
}
