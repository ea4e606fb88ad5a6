package main

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/terminal"
)

func newToken() *cobra.Command {
	return &cobra.Command{
		Use:   "token TENANT",
		Short: "Make a token for a tenant of a shared service",
		Long: `Prints an entry for the config on standard output, and the token itself on standard
error. The config holds only the token's digest, and nothing keeps the token.`,
		Example:           "  ibid token team-a >> config.toml",
		Args:              oneArgument("the tenant's name"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "" || terminal.Line(args[0]) != args[0] {
				return errors.New("a tenant's name must be one line of text")
			}
			token := "ibid_" + rand.Text()
			const entry = "\n[[tenant]]\nname = \"%s\"\ntoken_sha256 = \"%s\"\n"
			_, err := fmt.Fprintf(command.OutOrStdout(), entry, jsonx.Encode(args[0]), config.DigestOf(token))
			if err == nil {
				_, err = fmt.Fprintln(command.ErrOrStderr(), "IBID_TOKEN="+token)
			}
			return err
		},
	}
}
