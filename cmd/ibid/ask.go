package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/text/terminal"
)

// canAsk reports whether a person can both see a question and answer it.
func canAsk(command *cobra.Command) bool {
	return terminal.Is(command.InOrStdin()) && terminal.Is(command.ErrOrStderr())
}

// agrees takes anything but a yes for a no.
func agrees(command *cobra.Command, question string) bool {
	fmt.Fprintf(command.ErrOrStderr(), "%s [y/N] ", terminal.Line(question))
	// A terminal hands over one line for each read, so this takes nothing of the next answer.
	line := make([]byte, 4096)
	length, _ := command.InOrStdin().Read(line)
	answer := strings.ToLower(strings.TrimSpace(string(line[:length])))
	return answer == "y" || answer == "yes"
}
