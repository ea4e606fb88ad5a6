package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client/opencode"
	"github.com/ibid/ibid/client/pi"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

// emptyUser has only these files, each of which holds "mine".
func emptyUser(t *testing.T, files ...string) setup.Env {
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "PI_CODING_AGENT_DIR"} {
		t.Setenv(name, "")
	}
	env := setup.Env{UserHome: t.TempDir(), Home: home.Dir(t.TempDir()), Binary: "/opt/ibid"}
	var plan setup.Plan
	for _, name := range files {
		plan.Write(filepath.Join(env.UserHome, name), []byte("mine"))
	}
	if err := plan.Apply(io.Discard); err != nil {
		t.Fatal(err)
	}
	return env
}

func carryOut(t *testing.T, planner func(setup.Env) (setup.Plan, error), env setup.Env) {
	t.Helper()
	plan, err := planner(env)
	if err == nil {
		err = plan.Apply(io.Discard)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func filesOfUser(env setup.Env) []string {
	everything := func(path string) []setup.LogFolder { return []setup.LogFolder{{Path: path, Pattern: "**"}} }
	return setup.FindLogs([]setup.Description{{Logs: everything}}, env.UserHome)
}

func TestUninstallLeavesOnlyTheUsersFiles(t *testing.T) {
	for _, host := range []setup.Host{opencode.Host, pi.Host} {
		env := emptyUser(t, ".config/opencode/plugins/other.js", ".pi/agent/extensions/other.ts")
		before := filesOfUser(env)
		carryOut(t, host.Install, env)
		again, err := host.Install(env)
		if err != nil || len(again.Pending()) > 0 || !host.Installed(env) {
			t.Errorf("%s: installing again would change %d files: %v", host.Name(), len(again.Pending()), err)
		}
		carryOut(t, host.Uninstall, env)
		if after := filesOfUser(env); !slices.Equal(after, before) || host.Installed(env) {
			t.Errorf("%s: uninstall left %q", host.Name(), after)
		}
	}
}

func TestAUsersOwnPluginNamedIbidStays(t *testing.T) {
	for name, host := range map[string]setup.Host{
		".config/opencode/plugins/ibid.js":   opencode.Host,
		".config/opencode/ibid/notes.md":     opencode.Host,
		".pi/agent/extensions/ibid/index.ts": pi.Host,
	} {
		env := emptyUser(t, name)
		if _, err := host.Install(env); err == nil || !strings.Contains(err.Error(), "move it away") {
			t.Errorf("%s: install said %v", name, err)
		}
		carryOut(t, host.Uninstall, env)
		if data, _ := os.ReadFile(filepath.Join(env.UserHome, name)); string(data) != "mine" {
			t.Errorf("%s now holds %q", name, data)
		}
	}
}

func TestOpenCodesDatabasesAreFound(t *testing.T) {
	const folder = ".local/share/opencode/"
	env := emptyUser(t, folder+"opencode.db", folder+"opencode-dev.db", folder+"opencode.db-wal", folder+"auth.json")
	want := []string{filepath.Join(env.UserHome, folder, "opencode-dev.db"), filepath.Join(env.UserHome, folder, "opencode.db")}
	if got := setup.FindLogs([]setup.Description{setup.Describe(opencode.Host)}, env.UserHome); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
