//go:build unix

package clienttest

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// giveUpAfter only turns a hang into a failure with a message.
const giveUpAfter = 3 * time.Minute

// process speaks JSON in lines.
type process struct {
	command *exec.Cmd
	input   io.Writer
	output  *json.Decoder
	logFile string
	kill    func()
}

func start(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	check(t, err)
	defer log.Close()
	command.Stderr = log
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	p := &process{command: command, input: input, output: json.NewDecoder(output), logFile: log.Name()}
	p.kill = sync.OnceFunc(func() {
		_ = command.Process.Kill() // it may have ended by itself
		_ = command.Wait()
	})
	t.Cleanup(p.kill)
	return p
}

func (p *process) send(t *testing.T, message any) {
	t.Helper()
	p.check(t, json.NewEncoder(p.input).Encode(message))
}

func (p *process) receive(t *testing.T, message any) {
	t.Helper()
	watchdog := time.AfterFunc(giveUpAfter, p.kill)
	defer watchdog.Stop()
	p.check(t, p.output.Decode(message))
}

func (p *process) check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		p.kill()
		log, _ := os.ReadFile(p.logFile) // it only adds to the message
		t.Fatalf("%s: %v\n%s", p.command, err, log)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
