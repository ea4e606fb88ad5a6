package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/internal/cli/proxy"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
)

// exitStatus ends the program with this status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func newRun() *cobra.Command {
	command := &cobra.Command{
		Use:   "run -- COMMAND [ARGUMENT...]",
		Short: "Run an agent with its requests folded by a proxy",
		Long: `Starts a proxy for this run alone, points the command at it, and exits with the
command's status. It leaves no setting behind, and keeps an upstream that you have set.

A host that ibid knows also gets the expand tool. Any other program gets
ANTHROPIC_BASE_URL, OPENAI_BASE_URL and GOOGLE_GEMINI_BASE_URL.`,
		Example: `  ibid run -- codex
  ibid run -- python agent.py`,
		DisableFlagsInUseLine: true,
		RunE:                  runBehindProxy,
	}
	command.Flags().SetInterspersed(false)
	return command
}

func runBehindProxy(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name the command to run, as in: ibid run -- codex")
	}
	dir, err := home.Find("")
	if err != nil {
		return err
	}
	env, err := setup.NewEnv(dir)
	if err != nil {
		return err
	}
	host := proxy.HostOf(args[0], knownHosts)
	project, _ := os.Getwd() // if unknown, there is no project
	c, err := relayClient(dir, host, project)
	if err != nil {
		return err
	}
	defer c.Close()
	status, err := proxy.Run(command.Context(), c, env, host.Relay, args)
	if status == 0 {
		return err
	}
	if err != nil {
		terminal.Warn(command.ErrOrStderr(), "%v", err)
	}
	return exitStatus(status)
}
