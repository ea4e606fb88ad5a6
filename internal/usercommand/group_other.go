//go:build !unix

package usercommand

import "os/exec"

// endsWithItsChildren does nothing without process groups: only the command itself is ended.
func endsWithItsChildren(*exec.Cmd) {}
