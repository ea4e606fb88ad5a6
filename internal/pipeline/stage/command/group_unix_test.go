//go:build unix

package command

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/config"
)

func TestALateCommandLeavesNoChildBehind(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	script := `(sleep 20; echo survived) >"$0"; true`
	go Ask(ctx, config.Command{
		Run: []string{"sh", "-c", script, pipe}, Events: []config.Event{config.CallEvent}, Timeout: config.Duration{Duration: time.Minute},
	}, Event{Event: config.CallEvent})
	// Opening waits for the child, and reading for its end.
	child, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	giveUp()
	if said, err := io.ReadAll(child); len(said) > 0 || err != nil {
		t.Errorf("%q, %v", said, err)
	}
}
