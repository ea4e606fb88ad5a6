package status

import "golang.org/x/sys/unix"

func peerPID(fd int) int {
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	// Until the connection is accepted, the answer may be this very process.
	if err != nil || pid == unix.Getpid() {
		return 0
	}
	return pid
}
