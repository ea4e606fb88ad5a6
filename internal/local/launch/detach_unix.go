//go:build unix

package launch

import "syscall"

// detached keeps the service alive when the host's terminal or process group goes.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
