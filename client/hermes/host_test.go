//go:build unix

package hermes

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
)

func newEnv(t *testing.T) (setup.Env, folder) {
	t.Setenv("HERMES_HOME", "")
	env := setup.Env{UserHome: t.TempDir(), Home: home.Dir(t.TempDir()), Binary: "/opt/my tools/ibid"}
	return env, folder(filepath.Join(env.UserHome, ".hermes"))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

// apply carries out a plan, and checks that nothing is then left to do.
func apply(t *testing.T, env setup.Env, makePlan func(setup.Env) (setup.Plan, error)) setup.Plan {
	t.Helper()
	plan, err := makePlan(env)
	if err == nil {
		err = plan.Apply(io.Discard)
	}
	if err != nil {
		t.Fatal(err)
	}
	if again, err := makePlan(env); err != nil || len(again.Pending()) > 0 {
		t.Errorf("a second run has %d changes (%v)", len(again.Pending()), err)
	}
	return plan
}

func TestConfigKeepsItsLayout(t *testing.T) {
	const block = "plugins:\n  enabled:\n    - ibid\n"
	// An empty uninstalled means: as before.
	for name, c := range map[string]struct{ before, installed, uninstalled string }{
		"empty":            {"", block, ""},
		"only comments":    {"# mine\n", "# mine\n" + block, ""},
		"other settings":   {"model:   x  # mine\n\n\nz: 010\n", "model:   x  # mine\n\n\nz: 010\n" + block, ""},
		"no last newline":  {"a: 1", "a: 1\n" + block, "a: 1\n"},
		"open block text":  {"a: |\n  x", block + "a: |\n  x", ""},
		"document marks":   {"---\na: 1\n...\n", "---\n" + block + "a: 1\n...\n", ""},
		"indented":         {" a: 1\n", " a: 1\n plugins:\n   enabled:\n     - ibid\n", ""},
		"anchors":          {"a: &x [1]\nb: *x\n", "a: &x [1]\nb: *x\n" + block, ""},
		"no list":          {"plugins: # p\n    hook: 1\n", "plugins: # p\n    enabled:\n      - ibid\n    hook: 1\n", ""},
		"block list":       {"plugins:\n  enabled: # e\n    # why\n    - a\n", "plugins:\n  enabled: # e\n    - ibid\n    # why\n    - a\n", ""},
		"unindented list":  {"plugins:\n  enabled:\n  - a\nb: 1\n", "plugins:\n  enabled:\n  - ibid\n  - a\nb: 1\n", ""},
		"flow list":        {"plugins:\n  enabled: [a,  'b'] # e\n", "plugins:\n  enabled: [ibid, a,  'b'] # e\n", ""},
		"empty list":       {"plugins:\n  enabled: []\n", "plugins:\n  enabled: [ibid]\n", ""},
		"long flow list":   {"plugins:\n  enabled: [\n    a, # a\n  ]\n", "plugins:\n  enabled: [ibid, \n    a, # a\n  ]\n", ""},
		"flow mapping":     {"plugins: {é: ü, enabled: [a]}\n", "plugins: {é: ü, enabled: [ibid, a]}\n", ""},
		"flow, no list":    {"plugins: {disabled: [a]}\n", "plugins: {enabled: [ibid], disabled: [a]}\n", ""},
		"JSON":             {`{"model": "x"}`, `{plugins: {enabled: [ibid]}, "model": "x"}`, ""},
		"empty JSON":       {"{}\n", "{plugins: {enabled: [ibid]}}\n", ""},
		"null list":        {"plugins:\n  enabled: # e\na: 1\n", "plugins:\n  enabled: [ibid] # e\na: 1\n", "plugins:\n  enabled: [] # e\na: 1\n"},
		"null plugins":     {"plugins: null\n", "plugins: {enabled: [ibid]}\n", "plugins: {enabled: []}\n"},
		"bare plugins":     {"plugins:", "plugins: {enabled: [ibid]}", "plugins: {enabled: []}"},
		"disabled":         {"plugins:\n  enabled: [a]\n  disabled: [b, \"ibid\"]\n", "plugins:\n  enabled: [ibid, a]\n  disabled: [b]\n", "plugins:\n  enabled: [a]\n  disabled: [b]\n"},
		"enabled by hand":  {"plugins:\n  enabled:\n  - a\n  - 'ibid' # saves\n", "plugins:\n  enabled:\n  - a\n  - 'ibid' # saves\n", "plugins:\n  enabled:\n  - a\n  # saves\n"},
		"enabled twice":    {"plugins: {enabled: [a, ibid, ibid]}\n", "plugins: {enabled: [a, ibid, ibid]}\n", "plugins: {enabled: [a]}\n"},
		"our name as text": {"a: |\n  plugins:\n    enabled:\n      - ibid\n", "a: |\n  plugins:\n    enabled:\n      - ibid\n" + block, ""},
	} {
		if c.uninstalled == "" {
			c.uninstalled = c.before
		}
		savers := map[string]func(string) string{"": func(text string) string { return text }}
		if strings.Contains(c.before, "\n") {
			savers[", saved on Windows"] = func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") }
		}
		for how, save := range savers {
			t.Run(name+how, func(t *testing.T) {
				env, f := newEnv(t)
				write(t, f.config(), save(c.before))
				apply(t, env, Host.Install)
				wantFile(t, f.config(), save(c.installed))
				apply(t, env, Host.Uninstall)
				wantFile(t, f.config(), save(c.uninstalled))
			})
		}
	}
}

func TestInstallRefusesWhatItCannotEdit(t *testing.T) {
	for text, want := range map[string]string{
		"a: [1\nb: 2\n":                           "line",
		"- a\n":                                   "must be a mapping",
		"a: 1\na: 2\n":                            "already defined",
		"a: 1\n---\nb: 2\n":                       "more than one",
		"\xff\xfea\x00:\x00":                      "not UTF-8",
		"plugins: yes\n":                          "make it a list",
		"plugins: [a]\n":                          "make it a list",
		"plugins:\n  enabled: a\n":                "make it a list",
		"a: &x [b]\nplugins:\n  enabled: *x\n":    "make it a list",
		"plugins:\n  enabled: &x [b]\na: *x\n":    "make it a list",
		"a: &x [ibid]\nplugins: {disabled: *x}":   "take ibid out",
		"a: &x {enabled: [b]}\nplugins: {<<: *x}": "make it a list",
	} {
		env, f := newEnv(t)
		write(t, f.config(), text)
		if _, err := Host.Install(env); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), f.config()) {
			t.Errorf("for %q the error is %v, want the file and %q", text, err, want)
		}
	}
}

func TestInstallAndUninstallFiles(t *testing.T) {
	env, f := newEnv(t)
	if plan := apply(t, env, Host.Uninstall); Host.Installed(env) || len(plan.Changes) != 1 {
		t.Errorf("before any installation, uninstall plans %v", plan.Changes)
	}
	other := f.path("plugins", "other", "plugin.yaml")
	write(t, other, "name: other\n")
	apply(t, env, Host.Install)
	sources, _ := filepath.Glob("plugin/*.*")
	for _, source := range sources {
		text, _ := os.ReadFile(source)
		wantFile(t, filepath.Join(f.plugin(), filepath.Base(source)), string(text))
	}
	wantFile(t, filepath.Join(f.plugin(), setup.SettingsName), string(env.Settings()))
	if len(sources) == 0 || !Host.Installed(env) {
		t.Error("it is not installed")
	}
	write(t, f.path(recordName), "restored texts")
	apply(t, env, Host.Uninstall)
	if Host.Installed(env) || setup.Exists(f.path(recordName)) {
		t.Error("it is still installed")
	}
	wantFile(t, other, "name: other\n")
}

func TestInstallFollowsTheChosenHome(t *testing.T) {
	env, f := newEnv(t)
	write(t, f.path("active_profile"), "work\n")
	apply(t, env, Host.Install)
	wantFile(t, f.path("profiles", "work", "plugins", "ibid", setup.SettingsName), string(env.Settings()))

	chosen := t.TempDir()
	t.Setenv("HERMES_HOME", chosen)
	apply(t, env, Host.Install)
	wantFile(t, filepath.Join(chosen, "plugins", "ibid", setup.SettingsName), string(env.Settings()))
	if _, err := os.Stat(f.config()); err == nil {
		t.Error("the default profile got a config")
	}
}

func TestInstallNamesWhatIsInTheWay(t *testing.T) {
	env, f := newEnv(t)
	const hook = `ctx.register_hook("transform_tool_result", f)`
	for dir, source := range map[string]string{"masker": hook, "group/nested": hook, "dormant": hook, "banned": hook, "harmless": "pass"} {
		write(t, f.path("plugins", dir, "plugin.yaml"), "name: "+filepath.Base(dir)+"\n")
		write(t, f.path("plugins", dir, "__init__.py"), source)
	}
	write(t, f.config(), "plugins: {enabled: [masker, group/nested, banned, harmless, security-guidance], disabled: [banned]}\n"+
		"known_plugin_toolsets: {cli: [ibid]}\nplatform_toolsets: {cli: [file]}\n")
	apply(t, env, Host.Install)
	notes := strings.Join(apply(t, env, Host.Install).Notes, "\n")
	for text, want := range map[string]bool{
		"masker": true, "nested": true, "security-guidance": true, "lacks ibid_expand": true,
		"dormant": false, "banned": false, "harmless": false, "plugin ibid": false,
	} {
		if strings.Contains(notes, text) != want {
			t.Errorf("%q is in the notes: %v, want %v:\n%s", text, !want, want, notes)
		}
	}
}
