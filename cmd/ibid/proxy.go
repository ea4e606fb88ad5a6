package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/proxy"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

type proxyFlags struct {
	listen, upstream string
	routes           []string
}

func newProxy() *cobra.Command {
	var flags proxyFlags
	command := &cobra.Command{
		Use:   "proxy",
		Short: "Fold the tool results in requests on their way to a model",
		Long: `Runs a proxy in the foreground, and prints its base URL. Give a program that URL
with a route, in place of its provider's:

` + routesHelp() + `
For one run of a program, ibid run is simpler.`,
		Example: `  ibid proxy --route local=http://localhost:11434/v1
  OPENAI_BASE_URL=http://127.0.0.1:7424/local python agent.py`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              flags.run,
	}
	command.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:7424", "a loopback `ADDRESS`; port 0 picks a free one")
	command.Flags().StringVar(&flags.upstream, "upstream", "", "send every path to this `URL`, with no routes")
	command.Flags().StringArrayVar(&flags.routes, "route", nil, "add or replace a route, as `NAME=URL`")
	command.MarkFlagsMutuallyExclusive("upstream", "route")
	return command
}

func routesHelp() string {
	var help strings.Builder
	for _, route := range proxy.DefaultRoutes(knownHosts) {
		fmt.Fprintf(&help, "  /%-14s %s\n", route.Name, route.Upstream)
		for _, login := range route.Logins {
			fmt.Fprintf(&help, "  %15s %s, with %s\n", "", login.Upstream, login.Header)
		}
	}
	return help.String()
}

func (f *proxyFlags) run(command *cobra.Command, _ []string) error {
	routes, err := f.chosenRoutes(command)
	if err != nil {
		return err
	}
	dir, err := home.Find("")
	if err != nil {
		return err
	}
	c, err := relayClient(dir, proxy.AnyProgram, "")
	if err != nil {
		return err
	}
	defer c.Close()
	handler, err := proxy.New(c, routes, proxy.Network(), log.New(command.ErrOrStderr(), "", log.LstdFlags))
	if err != nil {
		return err
	}
	listener, baseURL, err := proxy.Listen(f.listen)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(command.Context())
	defer stop()
	fmt.Fprintln(command.OutOrStdout(), baseURL)
	return handler.Serve(ctx, listener)
}

func (f *proxyFlags) chosenRoutes(command *cobra.Command) ([]setup.Route, error) {
	// An empty value, as from an unset variable, is an error and no wish for the providers' routes.
	if command.Flags().Changed("upstream") {
		return []setup.Route{{Upstream: f.upstream}}, nil
	}
	routes := proxy.DefaultRoutes(knownHosts)
	for _, given := range f.routes {
		name, upstream, found := strings.Cut(given, "=")
		if !found || name == "" {
			return nil, errors.New("--route takes NAME=URL")
		}
		routes = append(routes, setup.Route{Name: name, Upstream: upstream})
	}
	return routes, nil
}

// relayService is that of the host's plugin, if there is one, since only that service
// knows which results the plugin has handled.
func relayService(dir home.Dir, host setup.Description) client.Remote {
	services := servicesInUse(dir)
	at := slices.IndexFunc(services, func(s setup.Service) bool { return slices.Contains(s.Hosts, host.Name) })
	return services[max(at, 0)].Remote.Client()
}

func relayClient(dir home.Dir, host setup.Description, project string) (*client.Client, error) {
	options := host.ClientOptions("")
	options.Project = project
	options.Remote = relayService(dir, host)
	if err := options.Remote.Check(); err != nil {
		return nil, err
	}
	return client.New(options)
}
