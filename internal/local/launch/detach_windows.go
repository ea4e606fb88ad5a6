package launch

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the service alive when the host's console goes.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
