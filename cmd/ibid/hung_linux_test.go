package main

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestCommandsNameAStoppedService(t *testing.T) {
	s := newShell(t)
	s.ok("", "install", "claude-code")
	s.ok("", "start")
	pid := s.status().PID
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()

	var running sync.WaitGroup
	for _, line := range []string{
		"status", "report", "expand 1", "forget s", "forget --all", "transform", "doctor",
		"start", "stop", "export", "import -", "check",
	} {
		command := s.command(strings.Fields(line)...)
		running.Go(func() {
			out, err := command.CombinedOutput()
			if err == nil || !strings.Contains(string(out), fmt.Sprint("kill -CONT ", pid)) {
				t.Errorf("%s: %v: %s", line, err, out)
			}
		})
	}
	running.Wait()
}
