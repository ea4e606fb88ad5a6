//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/testbinary"
)

func TestExportAndImportTakeTheStoreFromItsService(t *testing.T) {
	from, dir := newShell(t), t.TempDir()
	into := shell{t: t, home: testbinary.Home(t)}
	id := from.transform(readOf("a", listing(40))+readOf("b", listing(40)), 2, "--refs")[1].Refs[0].ID

	redirected, err := os.Create(filepath.Join(dir, "redirected"))
	if err != nil {
		t.Fatal(err)
	}
	defer redirected.Close()
	command := from.command("export")
	// It is the local service that has the file, wherever clients are sent.
	command.Stdout, command.Env = redirected, append(command.Env, "IBID_ADDRESS=not an address")
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
	named := filepath.Join(dir, "named")
	from.ok("", "export", "s", "-o", named)
	whole := readFile(t, named)
	wantAll(t, from.fails("export", "typo", "-o", named), `no session "typo"`)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, _ := file.Info(); len(files) != 2 || info.Mode().Perm() != 0o600 || readFile(t, named) != whole {
			t.Errorf("of %d files, %s has mode %v, or a failed export changed one", len(files), file.Name(), info.Mode())
		}
	}

	into.ok("", "start")
	wantAll(t, into.fails("import", writeFile(t, dir, "cut", whole[:len(whole)/2])), "cut short")
	wantAll(t, into.ok(whole, "import", "--restore", "-"), "imported: 1.")
	if got := into.ok("", "expand", id); got != from.ok("", "expand", id) {
		t.Errorf("the marker expands to %q", got)
	}
	if into.transform(strings.ReplaceAll(readOf("c", listing(40)), `"read"`, `"cat"`), 1)[0].folded() {
		t.Error("a restored context was taken to hold its old text")
	}
}

func TestExportRefusesATerminal(t *testing.T) {
	command := newShell(t).command("export")
	shown, _ := io.ReadAll(onTerminal(t, command)) // Linux ends a terminal with an error
	if command.Wait() == nil {
		t.Error("it succeeded")
	}
	wantAll(t, string(shown), "--output FILE")
}

func TestABadStoreURLDoesNotShowItsPassword(t *testing.T) {
	s := newShell(t)
	for _, url := range []string{"user:secret@host:6379", "valkey://:secret@host", "redis://user:secret/x@host"} {
		command := s.command("export")
		command.Env = append(command.Env, "IBID_STORE="+url)
		if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), "redis") || strings.Contains(string(out), "secret") {
			t.Errorf("%s: %v: %s", url, err, out)
		}
	}
}
