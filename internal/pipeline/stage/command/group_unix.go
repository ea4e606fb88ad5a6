//go:build unix

package command

import (
	"os/exec"
	"syscall"
)

// endsWithItsChildren keeps a late script from leaving a process behind at every event.
func endsWithItsChildren(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
}
