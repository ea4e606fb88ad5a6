//go:build unix

package hosttest

import (
	"bytes"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// RelayInTerminal runs a host's terminal UI under "ibid run", until the model has finished its latest script.
func (w *World) RelayInTerminal(t *testing.T, variables []string, program string, args ...string) {
	t.Helper()
	command := w.relayCommand(append(variables, "TERM=xterm-256color"), program, args)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen := make(chan []byte, 1)
	go func() { screen <- watch(terminal) }()

	finished := true
	select {
	case <-w.Model.lastScript().Done:
	case <-time.After(turnTime / 2):
		finished = false
	}
	_ = command.Process.Signal(syscall.SIGTERM) // it may have ended by itself
	_ = command.Wait()                          // its status is that of the signal
	if !finished {
		t.Fatalf("the turn did not end. The terminal got:\n%q", <-screen)
	}
}

// watch returns all that a program writes. It says where the cursor is when asked, since a UI waits for that.
func watch(terminal *os.File) (written []byte) {
	chunk := make([]byte, 1<<16)
	for {
		length, err := terminal.Read(chunk)
		written = append(written, chunk[:length]...)
		if err != nil {
			return written
		}
		if bytes.Contains(chunk[:length], []byte("\x1b[6n")) {
			_, _ = terminal.WriteString("\x1b[1;1R") // if the program has gone, the next read says so
		}
	}
}

func (m *Model) lastScript() *Script {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.scripts[len(m.scripts)-1]
}
