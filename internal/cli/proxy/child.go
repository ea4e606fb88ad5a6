package proxy

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The exit statuses that shells give.
const (
	statusNotRunnable = 126
	statusNotFound    = 127
	statusSignalled   = 128
)

func catchSignals() (caught <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, len(passedOn))
	for _, s := range passedOn {
		// One that is ignored, as under nohup, must stay ignored for the child.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals, func() { signal.Stop(signals) }
}

// runToEnd leaves the child in this process group, so that it has the terminal and Ctrl-Z stops both.
// It returns an error only if the child did not start.
func runToEnd(child *exec.Cmd, signals <-chan os.Signal) (int, error) {
	err := child.Start()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusNotFound, err
	}
	if err != nil {
		return statusNotRunnable, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case <-ended:
			return statusOf(child.ProcessState), nil
		case s := <-signals:
			if !isFromKeyboard(s) {
				_ = child.Process.Signal(s) // it fails only if the child has ended
			}
		}
	}
}

func statusOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return statusSignalled + int(status.Signal())
	}
	return state.ExitCode()
}
