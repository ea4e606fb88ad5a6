package main

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/transform"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/terminal"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

type transformFlags struct {
	settings
	session              string
	memory, refs, redact bool
}

func newTransform() *cobra.Command {
	var flags transformFlags
	command := &cobra.Command{
		Use:   "transform [FILE]",
		Short: "Fold the tool results in an event file",
		Long: `Sends the events in FILE, or on standard input, through the service in use, starting
it if need be. An event is one JSON object a line:

  {"kind":"result","call_id":"c1","tool":"read","args":{"path":"a.go"},"text":"..."}

The other kinds are call, user, assistant and compaction.

Into a pipe it writes one JSON line for each result, at once. On a terminal it
shows the markers and the savings. A broken line is reported and skipped, and
the exit status is then 1.`,
		Example: `  ibid transform examples/scripted-session.jsonl
  ibid transform --memory --refs < events.jsonl > folded.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.run,
	}
	flags.addTo(command)
	command.Flags().StringVar(&flags.session, "session", "", "the session of events that name none (default a new one)")
	command.Flags().BoolVar(&flags.memory, "memory", false, "run in this process and keep nothing")
	command.Flags().BoolVar(&flags.redact, "redact", false, "hide secrets, whatever the config says")
	command.Flags().BoolVar(&flags.refs, "refs", false, "write JSON lines that list each marker with its text")
	return command
}

func (f *transformFlags) run(command *cobra.Command, args []string) error {
	job := transform.Job{
		Input:    command.InOrStdin(),
		Session:  f.session,
		Encoding: f.encoding,
		Warnings: command.ErrOrStderr(),
	}
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		job.Input, job.Name = file, args[0]
	} else if terminal.Is(job.Input) {
		terminal.Warn(job.Warnings, "reading events from the terminal; name a file, or end with Ctrl-D")
	}
	if job.Session == "" {
		job.Session = rand.Text()
	}
	job.Output = f.output(command.OutOrStdout())

	c, err := f.connect()
	if err != nil {
		return err
	}
	if err = job.Run(command.Context(), c); errors.Is(err, transform.ErrBrokenLines) {
		return errReported
	}
	return err
}

func (f *transformFlags) connect() (*client.Client, error) {
	options := client.Options{
		Host: "transform", Redact: f.redact, Profile: f.profile, Encoding: f.encoding,
		ManualConfirm: true, Timeout: patience,
	}
	if f.memory {
		options.Conn = server.New(memstore.New(), server.Options{ConfigFile: configFile()}).Conn()
		return client.New(options)
	}
	dir, err := home.Find("")
	if err != nil {
		return nil, err
	}
	return connect(dir, servicesInUse(dir)[0], options)
}

func (f *transformFlags) output(w io.Writer) transform.Output {
	if terminal.Is(w) && !f.refs {
		return transform.NewView(w, !f.memory)
	}
	return transform.NewLines(terminal.JSONWriter(w), f.refs)
}
