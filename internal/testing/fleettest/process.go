// Package fleettest starts Valkey or Redis servers and ibid replicas on loopback for
// the tests under the build tag "fleet", which scripts/test-fleet runs.
package fleettest

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait.
const Patience = 2 * time.Minute

// Process is a program that ends with its test.
type Process struct {
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

// Start runs command with its output appended to the file log.
func Start(t testing.TB, command *exec.Cmd, log string) *Process {
	t.Helper()
	output, err := os.OpenFile(log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(t, err)
	defer output.Close()
	command.Stdout, command.Stderr = output, output
	endWithParent(command)
	Must(t, command.Start())
	p := &Process{command, log, make(chan struct{})}
	go func() {
		_ = command.Wait() // it is meant to be killed
		close(p.ended)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have ended
	<-p.ended
}

// Log returns what the process has written.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Await is Eventually, but gives up if the process ends.
func (p *Process) Await(t testing.TB, check func() error) {
	t.Helper()
	Eventually(t, func() error {
		select {
		case <-p.ended:
			t.Fatalf("%s ended:\n%s", p.command.Path, p.Log())
		default:
		}
		return check()
	})
}

// Eventually waits for check to pass.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var handedOut sync.Map

// FreePort returns a loopback port that is free, and never the same one twice.
func FreePort(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Must(t, err)
		listener.Close()
		port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		if _, used := handedOut.LoadOrStore(port, true); !used {
			return port
		}
	}
}
