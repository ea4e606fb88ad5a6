package status

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/ibid/ibid/internal/local/home"
)

// greetingTime is generous: a gRPC server speaks first, however busy its store is.
const greetingTime = 4 * time.Second

// CheckNotHung fails, and names the process, if the local service holds its socket
// and does not answer. A service that is not running passes.
func CheckNotHung(dir home.Dir) error {
	socket, err := dir.Socket()
	if err != nil {
		return err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil
	}
	defer conn.Close()
	if err := conn.SetReadDeadline(time.Now().Add(greetingTime)); err != nil {
		return err
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	pid := listenerOf(conn)
	if pid == 0 {
		return fmt.Errorf("the service holds %s and does not answer: end it, and the next call starts another", socket)
	}
	return fmt.Errorf("the service, pid %[1]d, does not answer. If it is stopped, continue it: kill -CONT %[1]d. "+
		"Or end it, and the next call starts another: kill -KILL %[1]d", pid)
}

// listenerOf asks the system which process listens at the other end. Zero means that it does not say.
func listenerOf(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peerPID(int(fd)) }) // it fails only once conn is closed
	}
	return pid
}
