package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newToken() *cobra.Command {
	var forOperator bool
	command := &cobra.Command{
		Use:   "token NAME...",
		Short: "Make a token for each person who uses a shared service",
		Long: `Prints entries for the config on standard output, and the tokens themselves on standard
error. The config holds only a token's digest, and nothing keeps the token.

Each NAME is a tenant. Whoever has its token can read and remove all of its text, so give
each person their own. An operator's token opens ibid tenants and /metrics, and no text.`,
		Example:           "  ibid token ana ben chen >> config.toml\n  ibid token --operator prometheus >> config.toml",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			if err := checkTokenNames(names); err != nil {
				return err
			}
			table := "tenant"
			if forOperator {
				table = "operator"
			}
			return printTokens(command, table, names)
		},
	}
	command.Flags().BoolVar(&forOperator, "operator", false, "make tokens that get every tenant's counts, and no text")
	return command
}

func checkTokenNames(names []string) error {
	if len(names) == 0 {
		return errors.New("token needs a name for each token, as in: ibid token ana ben")
	}
	for i, name := range names {
		if name == "" || terminal.Line(name) != name {
			return errors.New("a name must be one line of text")
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("%q is given twice, and two people with one name would share their text", name)
		}
	}
	return nil
}

func printTokens(command *cobra.Command, table string, names []string) error {
	for _, name := range names {
		token := "ibid_" + rand.Text()
		const entry = "\n[[%s]]\nname = \"%s\"\ntoken_sha256 = \"%s\"\n"
		_, err := fmt.Fprintf(command.OutOrStdout(), entry, table, jsonx.Encode(name), config.DigestOf(token))
		if err != nil {
			return err
		}
		line := "IBID_TOKEN=" + token
		// Scripts read a lone token as a whole line.
		if len(names) > 1 {
			line += " # " + name
		}
		if _, err := fmt.Fprintln(command.ErrOrStderr(), line); err != nil {
			return err
		}
	}
	return nil
}
