package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/probe"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newForget() *cobra.Command {
	var all, yes bool
	command := &cobra.Command{
		Use:   "forget SESSION... | --all",
		Short: "Remove sessions and their text for good",
		Long: `Removes the sessions' records, markers and text. Their markers no longer expand.
Text that another session also needs stays. SESSION is an id, or the start of only
one, as for ibid report. If any fits none or several, nothing is removed.

On a shared service --all removes the sessions of everyone who has your token, so it
goes there only if IBID_ADDRESS is set. On a terminal it asks first. The service logs it.

A bbolt file is rewritten, so that none of the text is left in it. Redis and
Valkey hold it in their own files until they next rewrite them.`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, names []string) error {
			if all == (len(names) > 0) || slices.Contains(names, "") {
				return errors.New("forget needs the ids of sessions, or else --all")
			}
			if all {
				return forgetAll(command, dir, yes)
			}
			return forgetSessions(command, dir, names)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every session, and any damaged store that was set aside")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before --all")
	return command
}

func forgetAll(command *cobra.Command, dir home.Dir, yes bool) error {
	var spared []error
	for _, service := range servicesToSearch(dir) {
		if !service.IsLocal() && !addressIsGiven() {
			spared = append(spared, fmt.Errorf("nothing was removed from %v. "+
				"To remove the sessions of everyone who has your token: %s ibid forget --all", service, selecting(service)))
			continue
		}
		if !yes && !agreesToForget(command, service) {
			spared = append(spared, fmt.Errorf("nothing was removed from %v", service))
			continue
		}
		var count int
		err := withClient(dir, service, client.Options{}, func(c *client.Client) (err error) {
			count, err = c.ForgetAll(command.Context())
			return err
		})
		for _, path := range setAsideBy(dir, service) {
			err = errors.Join(err, os.Remove(path))
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(command.OutOrStdout(), "Sessions removed: %d.\n", count)
	}
	return warnOf(command, spared)
}

// agreesToForget asks only on a terminal, so that scripts go on working.
func agreesToForget(command *cobra.Command, service setup.Service) bool {
	whose := "every session"
	if !service.IsLocal() {
		whose = "the sessions of everyone who has your token"
	}
	question := fmt.Sprintf("Remove %s from %v? Their markers will no longer expand.", whose, service)
	return !canAsk(command) || agrees(command, question)
}

func forgetSessions(command *cobra.Command, dir home.Dir, names []string) error {
	services := servicesToSearch(dir)
	ids := map[setup.Remote][]string{}
	for _, name := range names {
		service, id, err := resolveSession(command.Context(), dir, services, name)
		if err != nil {
			return fmt.Errorf("nothing was removed: %w", err)
		}
		if !slices.Contains(ids[service.Remote], id) {
			ids[service.Remote] = append(ids[service.Remote], id)
		}
	}
	removed := 0
	for _, service := range services {
		if len(ids[service.Remote]) == 0 {
			continue
		}
		err := withClient(dir, service, client.Options{}, func(c *client.Client) error {
			count, err := c.Forget(command.Context(), ids[service.Remote]...)
			removed += count
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range ids[service.Remote] {
			if !slices.Contains(names, id) {
				fmt.Fprintln(command.OutOrStdout(), "Removed", terminal.Line(id))
			}
		}
		for _, path := range setAsideBy(dir, service) {
			terminal.Warn(command.ErrOrStderr(), "the damaged store %s may still hold their text", path)
		}
	}
	_, err := fmt.Fprintf(command.OutOrStdout(), "Sessions removed: %d.\n", removed)
	return err
}

// resolveSession finds a session as report does. The API's Forget takes only whole
// ids, so that a program which asks twice cannot remove a second session.
func resolveSession(
	ctx context.Context, dir home.Dir, services []setup.Service, name string,
) (setup.Service, string, error) {
	// No report has these.
	if probe.Is(name) || !utf8.ValidString(name) {
		return services[0], name, nil
	}
	found, err := findSession(ctx, dir, services, &ibidv1.GetReportRequest{Session: name})
	switch {
	case err == nil && len(found.BySession) == 1:
		return found.service, found.BySession[0].ID, nil
	case status.Code(err) == codes.DataLoss && len(services) == 1:
		// A damaged session has no report, and can still be removed by its whole id.
		return services[0], name, nil
	}
	return services[0], name, err
}

func setAsideBy(dir home.Dir, service setup.Service) []string {
	if !service.IsLocal() {
		return nil
	}
	return dir.SetAside()
}
