//go:build unix

package hosttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/status"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

// Deadline is the plugins' in these tests. The default would be missed now and
// then on a busy machine.
const Deadline = 6 * time.Second

// World is everything around a host: its HOME, ibid and the model. Scenarios
// share one, so a slow host starts only once.
type World struct {
	Binary    string
	IbidHome  home.Dir
	UserHome  string
	Workspace string
	Model     *Model
	// ModelURL has no path, as in http://127.0.0.1:1234.
	ModelURL string
	// Env is added to the environment of each later Command.
	Env []string
	// SharedCA is the certificate of the last service that ServeShared started.
	SharedCA string
}

// NewWorld refuses to run where a host could reach the network.
func NewWorld(t *testing.T) *World {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network interface %s is up: run host tests through scripts/test-hosts", found.Name)
		}
	}
	w := &World{Binary: testbinary.Path(t), UserHome: t.TempDir(), IbidHome: home.Dir(testbinary.Home(t)), Model: &Model{}}
	w.Workspace = filepath.Join(w.UserHome, "workspace")
	for _, dir := range []string{w.Workspace, filepath.Join(w.UserHome, "tmp")} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(w.Model)
	t.Cleanup(server.Close)
	w.ModelURL = server.URL
	return w
}

// Cache returns a path in the folder where scripts/test-hosts installs the hosts.
func Cache(t *testing.T, name ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{os.Getenv("IBID_HOSTS")}, name...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run host tests through scripts/test-hosts", err)
	}
	return path
}

// Command prepares a program to run in the workspace with an environment of our
// own making. Append to its Env for more.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = w.Workspace
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.UserHome, "TMPDIR=" + filepath.Join(w.UserHome, "tmp"),
		"SHELL=/bin/bash", "LANG=C.UTF-8", "DO_NOT_TRACK=1",
		home.Variable + "=" + string(w.IbidHome), fmt.Sprint("IBID_TIMEOUT_MS=", Deadline.Milliseconds()),
	}
	command.Env = append(command.Env, w.Env...)
	return command
}

// Ibid runs the program and returns its output. It may be called from a Step.
func (w *World) Ibid(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := w.Command(w.Binary, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Errorf("ibid %s: %v\n%s%s", strings.Join(args, " "), err, out, stderr.String())
	}
	return string(out)
}

// Status is what "ibid status" says.
func (w *World) Status(t *testing.T) (found status.Status) {
	t.Helper()
	if err := json.Unmarshal([]byte(w.Ibid(t, "status", "--json")), &found); err != nil {
		t.Error(err)
	}
	return found
}

// Configure puts a config in force until the test ends.
func (w *World) Configure(t *testing.T, config string) {
	t.Helper()
	if err := os.WriteFile(w.IbidHome.Config(), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.unconfigure(t) })
}

// unconfigure leaves nothing for the next scenario. The service takes a file that has just gone
// for one that is being saved, and would keep its redaction and rules for some seconds.
func (w *World) unconfigure(t *testing.T) {
	if err := os.WriteFile(w.IbidHome.Config(), []byte("[redact]\nenabled = false\n"), 0o600); err != nil {
		t.Error(err)
	}
	// To answer this, a running service reads its config. One that is broken has kept nothing.
	ask := w.Command(w.Binary, "status")
	ask.Env = append(ask.Env, "IBID_ADDRESS=local")
	_ = ask.Run()
	os.Remove(w.IbidHome.Config())
	os.Remove(w.IbidHome.FailClosed())
}

// Break stops the service and keeps it from starting, until mend is called or the
// test ends.
func (w *World) Break(t *testing.T) (mend func()) {
	t.Helper()
	w.Ibid(t, "start")
	w.Ibid(t, "stop")
	store, aside := w.IbidHome.Store(), w.IbidHome.Path("aside.db")
	if err := errors.Join(os.Rename(store, aside), os.Mkdir(store, 0o700)); err != nil {
		t.Error(err)
	}
	mend = sync.OnceFunc(func() {
		if err := errors.Join(os.Remove(store), os.Rename(aside, store)); err != nil {
			t.Error(err)
		}
		w.Ibid(t, "start")
	})
	t.Cleanup(mend)
	return mend
}
