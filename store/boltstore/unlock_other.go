//go:build !linux && !darwin

package boltstore

import "os"

// unlock leaves it to closing the file to drop bbolt's lock.
func unlock(*os.File) {}
