package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/tokens"
)

// patience is how long a command waits for the service. No agent is waiting on it.
const patience = time.Minute

// settings are the flags that say how to transform.
type settings struct{ profile, encoding string }

func (s *settings) addTo(command *cobra.Command) {
	addChoice(command, &s.profile, "profile", "how much may change", pipeline.Profiles(), pipeline.DefaultProfile)
	addChoice(command, &s.encoding, "encoding", "the vocabulary to count in", []string{tokens.O200k, tokens.Cl100k}, tokens.Default)
}

// addChoice adds a flag that stays empty unless it is given.
func addChoice(command *cobra.Command, value *string, name, usage string, choices []string, fallback string) {
	command.Flags().Var(choice{value, choices}, name, usage+": "+strings.Join(choices, ", ")+" (default "+fallback+")")
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

type choice struct {
	value   *string
	choices []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "NAME" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return errors.New("use one of " + strings.Join(c.choices, ", "))
	}
	*c.value = value
	return nil
}

// connect returns a client that starts this very program as the service.
func connect(options client.Options) (*client.Client, error) {
	options.Binary, _ = os.Executable() // if unknown, the client looks on the PATH
	options.Timeout = cmp.Or(options.Timeout, patience)
	return client.New(options)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
