package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newExpand() *cobra.Command {
	// If a model runs this, the service sees the output as a tool result, and charges that.
	selection := client.Selection{Uncharged: true}
	command := &cobra.Command{
		Use:   "expand ID",
		Short: "Print the text that a marker stands for",
		Long: `Prints the text that the marker [ibid ID: ...] stands for, with JSON escapes undone.
Lines count as the marker's line numbers do, or from 1 if it has none.

It asks each service in use. Your own look is not taken off the saving; a model's is.`,
		Example: `  ibid expand 402871930554
  ibid expand 402871930554 --lines 40-60
  ibid expand 402871930554 --pattern '^func '`,
		Args:              oneArgument("the id from a marker"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: inHome(func(command *cobra.Command, dir home.Dir, args []string) error {
			ask := func(service setup.Service) (client.Expansion, error) {
				var found client.Expansion
				err := withClient(dir, service, client.Options{}, func(c *client.Client) (err error) {
					found, err = c.Expand(command.Context(), args[0], selection)
					return err
				})
				return found, err
			}
			expansion, err := firstExpansion(servicesToSearch(dir), ask)
			if err != nil {
				return err
			}
			return printText(command.OutOrStdout(), expansion.Text)
		}),
	}
	command.Flags().Var(lineRange{&selection}, "lines", "only these lines: N, N-M, N- or -M")
	command.Flags().StringVar(&selection.Pattern, "pattern", "", "only the lines that match this RE2 expression")
	return command
}

// firstExpansion asks each service until one has the marker. An id is unknown only
// if all of them say so.
func firstExpansion[S any](services []S, ask func(S) (client.Expansion, error)) (client.Expansion, error) {
	var unknown, failure error
	for _, service := range services {
		expansion, err := ask(service)
		switch {
		case err == nil:
			return expansion, nil
		case errors.Is(err, client.ErrUnknownID):
			unknown = err
		default:
			failure = errors.Join(failure, err)
		}
	}
	return client.Expansion{}, cmp.Or(failure, unknown)
}

// printText gives a pipe the exact bytes, and a line ending if they have none.
func printText(w io.Writer, text string) error {
	if terminal.Is(w) {
		text = terminal.Text(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, and got %q (see %s --help)", command.Name(), args[0], command.CommandPath())
	}
	return nil
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s needs one argument, %s, and got %d", command.Name(), what, len(args))
		}
		return nil
	}
}

type lineRange struct{ selection *client.Selection }

func (lineRange) String() string { return "" }
func (lineRange) Type() string   { return "RANGE" }

func (r lineRange) Set(value string) (err error) {
	from, to, isRange := strings.Cut(value, "-")
	if !isRange {
		to = from
	}
	r.selection.FromLine, err = lineNumber(from)
	if err == nil {
		r.selection.ToLine, err = lineNumber(to)
	}
	return err
}

func lineNumber(text string) (int, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, fmt.Errorf("%q is not a line number", text)
	}
	return number, nil
}
