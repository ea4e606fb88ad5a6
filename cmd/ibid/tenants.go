package main

import (
	"errors"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newTenants() *cobra.Command {
	var flags outputFlags
	command := &cobra.Command{
		Use:   "tenants",
		Short: "Show an operator each tenant's sessions, cost, savings and size",
		Long: `Shows counts for every tenant of a service, and none of their text. A shared service
needs IBID_ADDRESS, and in IBID_TOKEN a token from ibid token --operator.

It reads every session, so for a large store use the metrics.`,
		Example:           "  ibid tenants --since 7d",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) error {
			if err := flags.check(); err != nil {
				return err
			}
			request := &ibidv1.CountTenantsRequest{Since: timestampOf(flags.since.start), Until: timestampOf(flags.until.end)}
			return withClient(dir, servicesInUse(dir)[0], client.Options{Timeout: reportPatience}, func(c *client.Client) error {
				return showTenants(command, c, request, flags.asJSON)
			})
		}),
	}
	command.Flags().BoolVar(&flags.asJSON, "json", false, "write JSON, with more counts")
	flags.addPeriodTo(command)
	return command
}

func showTenants(command *cobra.Command, c *client.Client, request *ibidv1.CountTenantsRequest, asJSON bool) error {
	response, err := c.CountTenants(command.Context(), request)
	if status.Code(err) == codes.Unimplemented {
		return errors.New("the service runs an older ibid, which cannot count its tenants")
	}
	if err != nil {
		return err
	}
	tenants := report.TenantsOf(response)
	for _, counts := range tenants.ByTenant {
		if counts.DamagedSessions > 0 {
			terminal.Warn(command.ErrOrStderr(), "damaged sessions of %s that are not counted: %d",
				counts.Tenant, counts.DamagedSessions)
		}
	}
	if asJSON {
		return writeJSON(command.OutOrStdout(), tenants)
	}
	return tenants.Print(command.OutOrStdout())
}
