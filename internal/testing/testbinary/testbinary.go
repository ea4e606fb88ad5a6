// Package testbinary gives tests the real ibid program and a folder for its state.
package testbinary

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/local/home"
)

// A test may change its environment or folder before it first asks for the program.
var (
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
	prebuilt    = os.Getenv("IBID_TEST_BIN")
)

// Path returns the absolute path of the program: $IBID_TEST_BIN, or else
// cmd/ibid, built once for each test process.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("build ibid: %v", err)
	}
	return path
}

// build leaves the program in Go's build cache, so there is nothing to remove,
// and test processes share it. That is why go.mod lists it as a tool.
var build = sync.OnceValues(func() (string, error) {
	if prebuilt != "" {
		if !filepath.IsAbs(prebuilt) {
			return "", fmt.Errorf("IBID_TEST_BIN is %q, which is not an absolute path", prebuilt)
		}
		return exec.LookPath(prebuilt)
	}
	module, err := runGo("env", "GOMOD")
	if err != nil {
		return "", err
	}
	dependOnSources(filepath.Dir(module))
	return runGo("tool", "-n", "github.com/ibid/ibid/cmd/ibid")
})

func runGo(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Env, command.Stderr = startDir, startEnv, &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// dependOnSources keeps "go test" from reusing a result after the program has
// changed: it watches only what the test process itself reads.
func dependOnSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return nil
	})
}

// Home returns an empty folder for IBID_HOME, short enough to hold the socket.
// It does not set the variable, so tests may run in parallel. At cleanup the
// folder's service is stopped and the folder removed.
func Home(t testing.TB) string {
	t.Helper()
	parent := "/tmp"
	if runtime.GOOS == "windows" {
		parent = ""
	}
	dir, err := os.MkdirTemp(parent, "ibid-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop(t, home.Dir(dir))
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

func stop(t testing.TB, dir home.Dir) {
	// An empty log is that of a service which is still starting.
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if log, err := os.Stat(dir.Log()); err != nil || log.Size() > 0 {
			break
		}
	}
	socket, err := dir.Socket()
	if err != nil {
		t.Error(err)
		return
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	conn.Close()
	command := exec.Command(Path(t), "stop")
	command.Env = []string{home.Variable + "=" + string(dir)}
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("ibid stop: %v: %s", err, out)
	}
}
