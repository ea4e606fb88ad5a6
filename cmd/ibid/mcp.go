package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/mcpserver"
)

func newMCP() *cobra.Command {
	var installedHome string
	command := &cobra.Command{
		Use:               "mcp",
		Short:             "Serve the ibid_expand tool over MCP, on standard input and output",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := client.New(claudecode.Options(installedHome))
			if err != nil {
				return err
			}
			defer c.Close()
			server, err := mcpserver.New(c)
			if err != nil {
				return err
			}
			return server.Run(command.Context(), &mcp.StdioTransport{})
		},
	}
	command.Flags().StringVar(&installedHome, "home", "", homeUsage)
	return command
}
