// Package launch starts the service in the background.
package launch

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/version"
	"github.com/ibid/ibid/internal/text/constants"
)

const (
	// IdleExit is how long a service that was started on demand outlives its last call.
	IdleExit = 30 * time.Minute
	// retryAfter keeps a service that cannot start from costing a process on every call.
	retryAfter   = constants.RestartAfterMs * time.Millisecond
	pollInterval = 2 * time.Millisecond
	maxLogBytes  = 1 << 20
)

// Clients send these with each request. The service must not inherit them from
// the one client that happens to start it.
const (
	ProfileVariable = "IBID_PROFILE"
	RedactVariable  = "IBID_REDACT_ENABLED"
)

// Launcher starts one service at a time. The zero Launcher is ready to use.
type Launcher struct {
	mu     sync.Mutex
	latest *attempt
}

type attempt struct {
	began  time.Time
	exited chan struct{}
	// err says why the process ended, once exited is closed.
	err error
	// answered means that the service came up, so its end was not a failure to start.
	answered bool
}

// Ensure returns once a service answers on the home's socket.
func (l *Launcher) Ensure(ctx context.Context, binary string, dir home.Dir) error {
	socket, err := dir.Socket()
	if err != nil {
		return err
	}
	var current *attempt
	for !answers(socket) {
		if current == nil || l.endedWell(current) {
			current = l.start(binary, dir)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("it is still starting: %w", ctx.Err())
		case <-current.exited:
			if !answers(socket) && !l.endedWell(current) {
				return current.err
			}
		case <-time.After(pollInterval):
		}
	}
	l.NoteAnswer()
	return nil
}

// NoteAnswer says that a service runs, whoever started it. If it ends, the next may start at once.
func (l *Launcher) NoteAnswer() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest != nil {
		l.latest.answered = true
	}
}

func answers(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (a *attempt) ended() bool {
	select {
	case <-a.exited:
		return true
	default:
		return false
	}
}

func (l *Launcher) endedWell(a *attempt) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return a.answered && a.ended()
}

func (l *Launcher) start(binary string, dir home.Dir) *attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.latest; a != nil && !a.answered && (!a.ended() || time.Since(a.began) < retryAfter) {
		return a
	}
	a := &attempt{began: time.Now(), exited: make(chan struct{})}
	l.latest = a
	command, err := spawn(binary, dir)
	go func() {
		defer close(a.exited)
		a.err = err
		if err == nil {
			_ = command.Wait() // the log says more than the exit status
			a.err = fmt.Errorf("it did not start: %s", lastLine(dir.Log()))
		}
	}()
	return a
}

// VersionOf returns the version that a service started from this program would report.
func VersionOf(binary string) (string, error) {
	path, err := exec.LookPath(binary)
	if err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return "", err
	}
	return version.Of(info), nil
}

func spawn(binary string, dir home.Dir) (*exec.Cmd, error) {
	binary, err := exec.LookPath(binary)
	if err == nil {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("find the ibid program: %w", err)
	}
	if err := dir.Create(); err != nil {
		return nil, err
	}
	mode := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if info, err := os.Stat(dir.Log()); err == nil && info.Size() > maxLogBytes {
		mode |= os.O_TRUNC
	}
	log, err := os.OpenFile(dir.Log(), mode, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	command := exec.Command(binary, "serve", "--idle", IdleExit.String())
	command.Env = append(os.Environ(), home.Variable+"="+string(dir), ProfileVariable+"=", RedactVariable+"=")
	command.Dir = string(dir) // so that it pins no folder of the caller's
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = detached()
	return command, command.Start()
}

func lastLine(path string) []byte {
	log, _ := os.ReadFile(path)
	log = bytes.TrimSpace(log)
	if len(log) == 0 {
		return []byte("see " + path)
	}
	return bytes.TrimPrefix(log[bytes.LastIndexByte(log, '\n')+1:], []byte("ibid: "))
}
