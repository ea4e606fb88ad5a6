//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/text/marker"
)

// with returns the same shell with more variables.
func (s shell) with(variables ...string) shell {
	s.env = variables
	return s
}

// fold makes a session that has one marker, and returns the marker's id.
func (s shell) fold(session string) string {
	s.t.Helper()
	text := quoted(listing(40))
	return s.transform(resultLine(session, "a", text)+resultLine(session, "b", text), 2, "--refs")[1].Refs[0].ID
}

// onlyWarns returns all the output of a run that must warn, and end with this status.
func (s shell) onlyWarns(exit int, args ...string) string {
	s.t.Helper()
	got := s.run("", args...)
	if got.exit != exit || got.stderr == "" {
		s.t.Fatalf("ibid %v: want exit %d and a warning, got %+v", args, exit, got)
	}
	return got.stdout + got.stderr
}

func (s shell) expandOverMCP(id string) string {
	s.t.Helper()
	transport := &mcp.CommandTransport{Command: s.command("mcp")}
	transport.Command.Env = append(transport.Command.Env, "IBID_TIMEOUT_MS=60000")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	defer session.Close()
	call := &mcp.CallToolParams{Name: marker.ExpandTool, Arguments: map[string]any{"id": id}}
	result, err := session.CallTool(s.t.Context(), call)
	if err != nil {
		s.t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// newLaptop returns a user's shell, and the same with the shared service's variables set.
func newLaptop(t *testing.T) (service shared, user, remote shell) {
	service = newShared(t, true, "")
	user = shell{t: t, home: testbinary.Home(t)}
	remote = user.with("IBID_ADDRESS="+service.url, "IBID_TOKEN="+service.tokens["a"], "IBID_CA="+service.ca)
	return service, user, remote
}

func TestCommandsFollowAnInstallForASharedService(t *testing.T) {
	service, user, remote := newLaptop(t)
	remote.ok("", "install", "claude-code")
	id := remote.fold("theirs")

	t.Run("they act on it", func(t *testing.T) {
		user.t = t
		wantAll(t, user.expandOverMCP(id), "shelf 40 holds")
		wantAll(t, user.ok("", "expand", id), listing(40))
		wantAll(t, user.with("IBID_ADDRESS="+service.url).ok("", "expand", id), listing(40))
		wantAll(t, user.ok("", "report"), "theirs")
		wantAll(t, user.ok("", "status"), service.url, "claude-code", "sessions  1")
		wantAll(t, remote.ok("", "expand", user.fold("another")), listing(40))
		wantAll(t, user.ok("", "forget", "ano"), "another", "removed: 1")
	})
	for name, c := range map[string]struct {
		args []string
		exit int
	}{
		"a profile":  {[]string{"install", "claude-code", "--profile", "observe"}, 1},
		"pause":      {[]string{"pause"}, 1},
		"forget all": {[]string{"forget", "--all"}, 1},
		"export":     {[]string{"export"}, 1},
		"resume":     {[]string{"resume"}, 0},
		"stop":       {[]string{"stop"}, 0},
		"config":     {[]string{"config"}, 0},
		"check":      {[]string{"check"}, 0},
	} {
		t.Run(name+" says that it cannot", func(t *testing.T) {
			user.t = t
			wantAll(t, user.onlyWarns(c.exit, c.args...), service.url)
		})
	}
	user.t = t
	wantAll(t, user.ok("", "expand", id), listing(40))
	for _, name := range []string{"ibid.db", "paused", "config.toml"} {
		if _, err := os.Stat(filepath.Join(user.home, name)); err == nil {
			t.Errorf("they made %s", name)
		}
	}
	wantAll(t, user.with("IBID_HOME="+testbinary.Home(t)).ok("", "status"), "not running")
	wantAll(t, user.ok("", "uninstall", "claude-code"), service.url)
	wantNoFileWith(t, user.home, service.tokens["a"])
}

func wantNoFileWith(t *testing.T, folder, text string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(readFile(t, path), text) {
			t.Errorf("%s has the token", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOneHostOnEachService(t *testing.T) {
	service, user, remote := newLaptop(t)
	remote.ok("", "install", "claude-code")
	wantAll(t, user.ok("", "install", "hermes", "--profile", "exact"), "does not apply to the shared service")
	here, there := user.fold("job-here"), remote.fold("job-there")

	for _, id := range []string{here, there} {
		wantAll(t, user.ok("", "expand", id), listing(40))
	}
	wantAll(t, user.fails("expand", "123456789012"), "unknown id")
	wantAll(t, user.ok("", "report"), "job-here", "job-there", "used by hermes", service.url)
	wantAll(t, user.onlyWarns(0, "report", "--json"), "job-here", "IBID_ADDRESS="+service.url)
	if got := decode[report.Report](t, user.ok("", "report", "job-t", "--json")); got.BySession[0].ID != "job-there" {
		t.Errorf("reported on %s", got.BySession[0].ID)
	}
	wantAll(t, user.ok("", "status", "--json"), `"others"`, service.url)
	wantAll(t, user.fails("forget", "job"), "nothing was removed", service.url)

	wantAll(t, user.onlyWarns(1, "pause"), "Only the local service (used by hermes) is paused", "cannot pause")
	if status := user.ok("", "status"); strings.Count(status, "paused") != 1 {
		t.Errorf("only one is paused:\n%s", status)
	}

	wantAll(t, user.with("PATH=/usr/bin:/bin").run("", "doctor").stdout, "the pause does not reach "+service.url)

	// What the local service stored can be reached once no host uses it.
	remote.ok("", "install", "hermes")
	wantAll(t, user.ok("", "expand", here), listing(40))
	wantAll(t, user.onlyWarns(1, "forget", "--all"), "removed: 1", "nothing was removed from")
	wantAll(t, user.ok("", "expand", there), listing(40))

	// A service that does not answer may have the marker.
	if err := service.process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if got := user.fails("expand", there); strings.Contains(got, "unknown id") || !strings.Contains(got, service.url) {
		t.Errorf("with the service gone: %s", got)
	}
}
