//go:build linux || darwin

package boltstore

import (
	"os"
	"syscall"
)

// unlock drops bbolt's lock, which a mapping would keep alive past Close.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
}
