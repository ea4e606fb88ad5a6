//go:build !unix

package command

import "os/exec"

// endsWithItsChildren does nothing without process groups: only the command itself is ended.
func endsWithItsChildren(*exec.Cmd) {}
