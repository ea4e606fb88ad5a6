package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

// patience is how long a command waits for the service. No agent is waiting on it.
const patience = time.Minute

// settings are the flags that say how to transform.
type settings struct{ profile, encoding string }

func (s *settings) addTo(command *cobra.Command) {
	addChoice(command, &s.profile, "profile", "how much may change", config.Profiles())
	addChoice(command, &s.encoding, "encoding", "the vocabulary to count in", config.Encodings())
}

// addChoice adds a flag that stays empty unless it is given.
func addChoice[T ~string](command *cobra.Command, value *string, name, usage string, values []T) {
	var choices []string
	for _, v := range values {
		choices = append(choices, string(v))
	}
	command.Flags().Var(choice{value, choices}, name, usage+": "+strings.Join(choices, ", ")+" (default from the config)")
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc(name, complete) // the flag exists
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

// configFile is empty if there is no home to look in, which only costs the settings.
func configFile() string {
	dir, err := home.Find("")
	if err != nil {
		return ""
	}
	return dir.Config()
}

// inHome gives a command ibid's folder.
func inHome(run func(*cobra.Command, home.Dir, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		dir, err := home.Find("")
		if err != nil {
			return err
		}
		return run(command, dir, args)
	}
}

// writeJSON escapes for a terminal even into a pipe, which often ends at one.
func writeJSON(w io.Writer, value any) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(terminal.JSON(document.Bytes()))
	return err
}
