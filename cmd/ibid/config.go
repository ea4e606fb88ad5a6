package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newConfig() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "config",
		Short: "Show the settings in force, and where each comes from",
		Long: `Lists every setting, and names the file. Change one with ibid config set, or edit
the file.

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
					fmt.Fprintln(table, "# It does not exist yet. To change a setting: ibid config set KEY VALUE")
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
	command.AddCommand(newConfigSet())
	return command
}

func newConfigSet() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change one setting in the config file",
		Long: `Changes one setting, and keeps the file's other lines and its comments. KEY is as
ibid config lists it. Text needs no quotes, and a list is written as in the file.
The change acts on the next call, unless the command says otherwise.`,
		Example: `  ibid config set retire true
  ibid config set budget.day_cost 20
  ibid config set redact.patterns '["ACME-[0-9]+"]'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("config set needs a key and a value, as in: ibid config set retire true")
			}
			return nil
		},
		ValidArgsFunction: completeKey,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, args []string) error {
			key := strings.ToLower(args[0])
			text, err := config.With(dir.Config(), key, args[1])
			if err != nil {
				return unchanged(err)
			}
			var plan setup.Plan
			plan.Write(dir.Config(), text)
			if config.NeedsRestart(key) {
				plan.Note("A running service takes this up after: ibid stop")
			}
			if err := plan.Apply(command.OutOrStdout()); err != nil {
				return err
			}
			warnOfOverrides(command, dir, key)
			return nil
		}),
	}
}

// warnOfOverrides names what keeps a setting in the file from taking effect.
func warnOfOverrides(command *cobra.Command, dir home.Dir, key string) {
	if variable := config.Variable(key); strings.TrimSpace(os.Getenv(variable)) != "" {
		terminal.Warn(command.ErrOrStderr(), "%s is set here, and overrides the file", variable)
	}
	warnOfShared(command, dir, "%v has a config of its own, and this setting does not apply there")
	for _, problem := range config.Load(dir.Config()).Problems {
		terminal.Warn(command.ErrOrStderr(), "%s", problem)
	}
}

func completeKey(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, setting := range config.Default().Settings() {
			keys = append(keys, setting.Key)
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}
