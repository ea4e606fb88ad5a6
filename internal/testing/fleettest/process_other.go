//go:build !linux

package fleettest

import "os/exec"

func endWithParent(*exec.Cmd) {}
