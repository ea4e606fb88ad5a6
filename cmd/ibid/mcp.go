package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/mcpserver"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

func newMCP() *cobra.Command {
	var installedHome string
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the ibid_expand tool over MCP, on standard input and output",
		Long: `Serves the ibid_expand tool over MCP, on standard input and output. With --home, as
` + mcpHost().Title + `'s plugin runs it, it asks that plugin's service. Otherwise it looks where
ibid expand does.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			var clients expanders
			for _, options := range mcpOptions(installedHome) {
				c, err := client.New(options)
				if err != nil {
					return err
				}
				defer c.Close()
				clients = append(clients, c)
			}
			server, err := mcpserver.New(clients)
			if err != nil {
				return err
			}
			return server.Run(command.Context(), &mcp.StdioTransport{})
		},
	}
	command.Flags().StringVar(&installedHome, "home", "", homeUsage)
	return command
}

// mcpHost returns the host whose plugin runs this command with --home.
func mcpHost() setup.Description {
	for _, host := range knownHosts {
		if host.Plugin != nil && host.Plugin.RunsMCP {
			return host
		}
	}
	return setup.Description{}
}

// mcpOptions has one entry for each service to ask.
func mcpOptions(installedHome string) (all []client.Options) {
	options := mcpHost().ClientOptions(installedHome)
	dir, err := home.Find("")
	if installedHome != "" || err != nil {
		return []client.Options{options}
	}
	for _, service := range servicesToSearch(dir) {
		options.Remote = service.Remote.Client()
		all = append(all, options)
	}
	return all
}

type expanders []*client.Client

func (e expanders) Expand(ctx context.Context, id string, selection client.Selection) (client.Expansion, error) {
	return firstExpansion(e, func(c *client.Client) (client.Expansion, error) { return c.Expand(ctx, id, selection) })
}
