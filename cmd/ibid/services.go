package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/text/terminal"
)

// servicesInUse returns at least one service, and the local one first.
func servicesInUse(dir home.Dir) []setup.Service {
	userHome, _ := os.UserHomeDir() // without one, no plugin is found
	return setup.Env{UserHome: userHome, Home: dir, Remote: setup.RemoteFromEnvironment()}.Services(hosts)
}

// servicesToSearch adds the local service if it may hold sessions from before the
// plugins moved to a shared one.
func servicesToSearch(dir home.Dir) []setup.Service {
	services := servicesInUse(dir)
	if services[0].IsLocal() || addressIsGiven() || !hasStoreFile(dir) {
		return services
	}
	return append(services, setup.Service{})
}

func addressIsGiven() bool { return setup.RemoteFromEnvironment().Address != "" }

func hasStoreFile(dir home.Dir) bool {
	_, err := os.Stat(dir.Store())
	return err == nil
}

func sharedAmong(services []setup.Service) []setup.Service {
	return slices.DeleteFunc(slices.Clone(services), setup.Service.IsLocal)
}

// warnOfShared says that a command does not reach the shared services in use. The
// format takes a service's name.
func warnOfShared(command *cobra.Command, dir home.Dir, format string) {
	for _, service := range sharedAmong(servicesInUse(dir)) {
		terminal.Warn(command.ErrOrStderr(), format, service)
	}
}

// withClient lends use a client of the service. A shared service is named in an error.
func withClient(dir home.Dir, service setup.Service, options client.Options, use func(*client.Client) error) error {
	c, err := connect(dir, service, options)
	if err == nil {
		defer c.Close()
		err = use(c)
	}
	if err != nil && !service.IsLocal() && !addressIsGiven() {
		return fmt.Errorf("%v: %w", service, err)
	}
	return err
}

// connect returns a client that starts this very program as the local service.
func connect(dir home.Dir, service setup.Service, options client.Options) (*client.Client, error) {
	if service.IsLocal() {
		if err := status.CheckNotHung(dir); err != nil {
			return nil, err
		}
	}
	options.Binary, _ = os.Executable() // if unknown, the client looks on the PATH
	options.Timeout = cmp.Or(options.Timeout, patience)
	options.Remote = service.Remote.Client()
	return client.New(options)
}

// selecting returns the variable that points a command at a shared service. Its
// token comes from the plugin's settings.
func selecting(service setup.Service) string { return "IBID_ADDRESS=" + service.Remote.Address }
