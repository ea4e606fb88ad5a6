package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newConfig() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "config",
		Short: "Show the settings in force, and where each comes from",
		Long: `Lists every setting. To change one, copy its line into the file that is named at
the top, above any [table], and edit it there. That acts on the next call, except
that the store and the listener need ibid stop.

A variable such as IBID_LEAN_MAX_LINES overrides the file, and a command's flags
override both. The exit status is 1 if a part is ignored.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, _ []string) (err error) {
			loaded := config.Load(dir.Config())
			if asJSON {
				err = writeJSON(command.OutOrStdout(), map[string]any{
					"file": dir.Config(), "settings": loaded.Settings(), "problems": append([]string{}, loaded.Problems...),
				})
			} else {
				table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
				fmt.Fprintln(table, "# The file is", terminal.Line(dir.Config()))
				if _, err := os.Stat(dir.Config()); errors.Is(err, fs.ErrNotExist) {
					fmt.Fprintln(table, "# It does not exist yet. To change a setting, create it with that setting's line.")
				}
				for _, s := range loaded.Settings() {
					fmt.Fprintf(table, "%s = %s\t# %s\n", s.Key, terminal.Line(s.Value), terminal.Line(s.From))
				}
				err = table.Flush()
			}
			warnOfShared(command, dir, "%v has a config of its own, and these settings do not apply there")
			for _, problem := range loaded.Problems {
				terminal.Warn(command.ErrOrStderr(), "%s", problem)
				err = errReported
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}
