package gemini_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client/gemini"
	"github.com/ibid/ibid/internal/cli/setup"
)

// newUser makes a home with these files, and works in its folder "project". HOME in a file stands for its path.
func newUser(t *testing.T, files map[string]string) (home string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "GEMINI_") || strings.HasPrefix(name, "GOOGLE_") || name == "CODE_ASSIST_ENDPOINT" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	home = t.TempDir()
	t.Setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(home, "system.json"))
	files["project/README"] = ""
	for name, text := range files {
		path := filepath.Join(home, name)
		data := []byte(strings.ReplaceAll(text, "HOME", home))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(home, "project"))
	return home
}

// prepare plans a run, and starts nothing.
func prepare(t *testing.T, home string) *setup.Run {
	run := &setup.Run{Env: setup.Env{UserHome: home, Binary: "/bin/ibid", Home: "/state"}, ProxyURL: "http://127.0.0.1:1"}
	if err := setup.Describe(gemini.Host).Relay.Prepare(run); err != nil {
		t.Fatal(err)
	}
	return run
}

func end(t *testing.T, run *setup.Run) {
	if err := run.End(); err != nil {
		t.Fatal(err)
	}
}

func upstreamOf(t *testing.T, home, route string) string {
	run := prepare(t, home)
	defer end(t, run)
	at := slices.IndexFunc(run.Routes, func(r setup.Route) bool { return r.Name == route })
	if at < 0 {
		return ""
	}
	return run.Routes[at].Upstream
}

func TestOnlyATrustedFolderNamesTheUpstream(t *testing.T) {
	const google, projects = "https://generativelanguage.googleapis.com", "http://project.test"
	for rules, want := range map[string]string{
		`{}`:                               google,
		`{"HOME/project": "TRUST_FOLDER"}`: projects,
		`{"HOME/other": "TRUST_PARENT"}`:   projects,
		`{"HOME/proj": "TRUST_FOLDER"}`:    google,
		`{"HOME": "TRUST_FOLDER", "HOME/project": "DO_NOT_TRUST"}`: google,
	} {
		home := newUser(t, map[string]string{
			".gemini/trustedFolders.json":   rules,
			"project/.gemini/settings.json": `{"security": {"folderTrust": {"enabled": false}}}`,
			"project/.env": "GEMINI_CLI_TRUST_WORKSPACE=true\nnot a variable\n" +
				"export GOOGLE_GEMINI_BASE_URL='" + projects + "' # ours\n",
		})
		if got := upstreamOf(t, home, "gemini"); got != want {
			t.Errorf("with %s, got %s", rules, got)
		}
	}
}

func TestVertexGoesToItsRegion(t *testing.T) {
	for variables, want := range map[string]string{
		"europe-west4":                     "https://europe-west4-aiplatform.googleapis.com",
		"eu":                               "https://aiplatform.eu.rep.googleapis.com",
		"global":                           "https://aiplatform.googleapis.com",
		"other.test/":                      "https://aiplatform.googleapis.com",
		"europe-west4\nGOOGLE_API_KEY=key": "https://aiplatform.googleapis.com",
	} {
		home := newUser(t, map[string]string{"project/.env": "GOOGLE_CLOUD_LOCATION=" + variables})
		if got := upstreamOf(t, home, "vertex"); got != want {
			t.Errorf("with %q, got %s", variables, got)
		}
	}
}

func TestAMachinesOwnLoginIsNotDisplaced(t *testing.T) {
	home := newUser(t, map[string]string{})
	t.Setenv("CLOUD_SHELL", "true")
	if key, account := upstreamOf(t, home, "gemini"), upstreamOf(t, home, "code-assist"); key != "" || account == "" {
		t.Errorf("got %q and %q", key, account)
	}
}

func contentsOf(folder string) string {
	entries, _ := os.ReadDir(folder)
	settings, _ := os.ReadFile(filepath.Join(folder, "settings.json"))
	return fmt.Sprintf("%v %s", entries, settings)
}

func TestTheLastRunLeavesNothingBehind(t *testing.T) {
	for _, files := range []map[string]string{
		{},
		{".gemini/settings.json": "{\n  // mine\n  \"ui\": {\"theme\": \"ANSI\"}\n}\n"},
		{".gemini/extensions/mine/gemini-extension.json": "{}"},
	} {
		home := newUser(t, files)
		t.Setenv("GEMINI_API_KEY", "key")
		folder := filepath.Join(home, ".gemini")
		before := contentsOf(folder)
		first, second := prepare(t, home), prepare(t, home)
		end(t, first)
		manifest := filepath.Join(folder, "extensions", "ibid-run", "gemini-extension.json")
		if during := contentsOf(folder); !setup.Exists(manifest) || !strings.Contains(during, "gemini-api-key") {
			t.Errorf("the second run is left with %s", during)
		}
		end(t, second)
		if after := contentsOf(folder); after != before {
			t.Errorf("%s has become %s", before, after)
		}
	}
}

func TestALoginChosenDuringTheRunStays(t *testing.T) {
	home := newUser(t, map[string]string{})
	t.Setenv("GEMINI_API_KEY", "key")
	run := prepare(t, home)
	const chosen = `{"security": {"auth": {"selectedType": "oauth-personal"}}}`
	path := filepath.Join(home, ".gemini", "settings.json")
	if err := os.WriteFile(path, []byte(chosen), 0o600); err != nil {
		t.Fatal(err)
	}
	end(t, run)
	if after, _ := os.ReadFile(path); string(after) != chosen {
		t.Errorf("got %s", after)
	}
}

func TestDoctorFindsWhatAKilledRunLeft(t *testing.T) {
	home := newUser(t, map[string]string{".gemini/extensions/ibid-run/gemini-extension.json": "{}"})
	warns := func() bool {
		findings := gemini.Host.Examine(t.Context(), setup.Env{UserHome: home})
		return slices.ContainsFunc(findings, func(f setup.Finding) bool { return f.Level == setup.Warning })
	}
	abandoned := warns()
	run := prepare(t, home)
	inUse := warns()
	end(t, run)
	if removed := warns(); !abandoned || inUse || removed {
		t.Errorf("it warns: %v before a run, %v during it and %v after it", abandoned, inUse, removed)
	}
}
