//go:build !linux && !darwin

package status

func peerPID(int) int { return 0 }
