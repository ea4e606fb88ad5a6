package fleettest

import (
	"os/exec"
	"syscall"
)

// endWithParent covers a test that dies without cleaning up.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
