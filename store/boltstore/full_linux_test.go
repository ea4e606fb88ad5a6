package boltstore

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ibid/ibid/store"
)

const childVariable = "BOLTSTORE_TEST_CHILD"

// inChild reports whether this is a process of the test's own. If not, it runs
// the test in one.
func inChild(t *testing.T, attributes *syscall.SysProcAttr) bool {
	if os.Getenv(childVariable) != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env, child.SysProcAttr = append(os.Environ(), childVariable+"=1"), attributes
	output, err := child.CombinedOutput()
	switch {
	case err != nil && !errors.As(err, new(*exec.ExitError)), strings.Contains(string(output), "--- SKIP"):
		t.Skipf("this system does not allow it: %v\n%s", err, output)
	case err != nil || !strings.Contains(string(output), "--- PASS"):
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// wantRecovery expects a store that was full to have lost nothing, and to go on.
func wantRecovery(t *testing.T, s *Store, version store.Version, chunks []store.Chunk) {
	t.Helper()
	commit(t, s, store.Commit{Key: mainKey, After: version, Chunks: []store.Chunk{noise(20_000)}})
	wantChunks(t, s, chunks...)
	must(t, s.Close())
	must(t, Check(s.path))
	wantAlone(t, s.path)
}

func TestFileSizeLimit(t *testing.T) {
	if !inChild(t, nil) {
		return
	}
	var original syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 600 << 10, Max: original.Max}))
	s := mustOpen(t, tempPath(t))
	version, chunks := fill(t, s)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &original))
	wantRecovery(t, s, version, chunks)
}

func TestFullDisk(t *testing.T) {
	if !inChild(t, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}) {
		return
	}
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
		t.Skip(err)
	}
	defer func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }()
	ballast := filepath.Join(dir, "ballast")
	must(t, os.WriteFile(ballast, make([]byte, 300<<10), 0o600))
	s := mustOpen(t, filepath.Join(dir, "ibid.db"))
	version, chunks := fill(t, s)
	wantChunks(t, s, chunks...)
	wantError(t, s.Compact(t.Context()), store.ErrFull)
	_, err := Open(filepath.Join(dir, "another.db"))
	wantError(t, err, store.ErrFull)
	must(t, os.Remove(ballast))
	wantRecovery(t, s, version, chunks)
}
