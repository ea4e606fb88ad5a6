// Package home locates ibid's state on disk, and reads the environment variables that
// point to another folder, program, store or service.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Variable names the environment variable that moves all state.
const Variable = "IBID_HOME"

// DamagedSuffix and the time follow the name of a store that was set aside.
const DamagedSuffix = ".damaged-"

// maxSocketPath is below the limit of every supported system: macOS allows 104.
const maxSocketPath = 100

// Dir is the absolute path of the folder that holds the state.
type Dir string

// Find returns dir if it is set, else $IBID_HOME, else the platform's usual place.
func Find(dir string) (Dir, error) {
	if dir == "" {
		dir = os.Getenv(Variable)
	}
	if dir == "" {
		base, err := platformBase()
		if err != nil {
			return "", fmt.Errorf("find a folder for ibid's state (set %s): %w", Variable, err)
		}
		dir = filepath.Join(base, "ibid")
	}
	dir, err := filepath.Abs(dir)
	return Dir(dir), err
}

func platformBase() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir()
	case "darwin":
		return os.UserConfigDir()
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return state, nil
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".local", "state"), err
}

// Create makes the folder, private to the user, if it is not there.
func (d Dir) Create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("create ibid's folder (%s chooses another): %w", Variable, err)
	}
	return nil
}

// Path returns the path of a file in the folder.
func (d Dir) Path(name ...string) string {
	return filepath.Join(append([]string{string(d)}, name...)...)
}

// Store is the path of the bbolt file.
func (d Dir) Store() string { return d.Path("ibid.db") }

// SetAside lists the damaged stores that the service has replaced.
func (d Dir) SetAside() []string {
	entries, _ := os.ReadDir(string(d)) // no folder, no files
	var paths []string
	for _, entry := range entries {
		if strings.Contains(entry.Name(), DamagedSuffix) {
			paths = append(paths, d.Path(entry.Name()))
		}
	}
	return paths
}

// Log is where a service that was started on demand writes.
func (d Dir) Log() string { return d.Path("service.log") }

// Lock is the file that the running service holds.
func (d Dir) Lock() string { return d.Path("service.lock") }

// Sent is the folder in which clients note how they sent whole requests.
func (d Dir) Sent() string { return d.Path("sent") }

// Paused is the file whose presence pauses the service.
func (d Dir) Paused() string { return d.Path("paused") }

// FailClosed is the file whose presence tells plugins that redaction is on.
func (d Dir) FailClosed() string { return d.Path("fail-closed") }

// Config is the config file. Unless the folder was moved, it lies where the
// platform keeps settings.
func (d Dir) Config() string {
	base, err := platformBase()
	isUsualFolder := err == nil && string(d) == filepath.Join(base, "ibid")
	if settings, err := os.UserConfigDir(); err == nil && isUsualFolder {
		return filepath.Join(settings, "ibid", "config.toml")
	}
	return d.Path("config.toml")
}

// ownNames are those of the entries in the folder, beside the store and its sockets.
var ownNames = []string{"service.log", "service.lock", "sent", "missed", "lost", "paused", "fail-closed", "claude-code"}

// Files lists all that ibid keeps for this folder, and nothing else that is in it, since
// a user may have named a folder with files of their own.
func (d Dir) Files() []string {
	paths := []string{d.Config()}
	entries, _ := os.ReadDir(string(d)) // no folder, no files
	store := filepath.Base(d.Store())
	for _, entry := range entries {
		name := entry.Name()
		isStore := name == store || strings.HasPrefix(name, store+DamagedSuffix) || strings.HasPrefix(name, store+".draft-")
		if isStore || slices.Contains(ownNames, name) {
			paths = append(paths, d.Path(name))
		}
	}
	for _, find := range []func() (string, error){d.Socket, d.HTTPSocket} {
		if socket, err := find(); err == nil {
			paths = append(paths, socket)
		}
	}
	return paths
}

// Socket returns the path of the gRPC socket.
func (d Dir) Socket() (string, error) { return d.socket("ibid.sock") }

// HTTPSocket returns the path of the socket for JSON over HTTP.
func (d Dir) HTTPSocket() (string, error) { return d.socket("http.sock") }

// socket lies in the folder. If that path is too long for one, it lies in a
// private folder for temporary files, which it creates.
func (d Dir) socket(name string) (string, error) {
	if socket := d.Path(name); len(socket) <= maxSocketPath {
		return socket, nil
	}
	short, err := privateTempDir()
	if err != nil {
		return "", fmt.Errorf("find a short path for the socket: %w", err)
	}
	digest := sha256.Sum256([]byte(d))
	return filepath.Join(short, fmt.Sprintf("%x-%s", digest[:10], name)), nil
}
