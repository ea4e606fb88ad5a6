package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/home"
	"github.com/ibid/ibid/internal/terminal"
)

func newForget() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "forget SESSION... | --all",
		Short: "Remove sessions and their text for good",
		Long: `Removes the sessions' records, markers and text. Their markers no longer expand.
Text that another session also needs stays. Give each id in full, as
"ibid report --json" lists it.

A bbolt file is rewritten, so that none of the text is left in it. Redis and
Valkey hold it in their own files until they next rewrite them.`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, sessions []string) error {
			if all == (len(sessions) > 0) {
				return errors.New("forget needs the ids of sessions, or else --all")
			}
			c, err := connect(client.Options{})
			if err != nil {
				return err
			}
			defer c.Close()
			var count int
			if all {
				count, err = c.ForgetAll(command.Context())
			} else {
				count, err = c.Forget(command.Context(), sessions...)
			}
			for _, path := range dir.SetAside() {
				if all {
					err = errors.Join(err, os.Remove(path))
				} else {
					terminal.Warn(command.ErrOrStderr(), "the damaged store %s may still hold their text", path)
				}
			}
			if err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "Sessions removed: %d.\n", count)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every session, and any damaged store that was set aside")
	return command
}
