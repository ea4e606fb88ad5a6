package openclaw_test

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client/openclaw"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/local/home"
)

const configName = ".openclaw/openclaw.json"

// user is a temporary HOME, with no Node.js and none of the host's variables.
type user struct {
	*testing.T
	env setup.Env
}

func newUser(t *testing.T, files map[string]string) user {
	for _, name := range []string{
		"OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE",
		"ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN", "PATH",
	} {
		t.Setenv(name, "")
	}
	u := user{t, setup.Env{UserHome: t.TempDir(), Home: home.Dir(t.TempDir()), Binary: "/opt/ibid"}}
	for name, text := range files {
		u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
		u.check(os.WriteFile(u.path(name), []byte(text), 0o600))
	}
	return u
}

func (u user) check(err error) {
	if u.Helper(); err != nil {
		u.Fatal(err)
	}
}

func (u user) path(name string) string {
	return filepath.Join(u.env.UserHome, filepath.FromSlash(name))
}

func (u user) read(name string) string {
	data, err := os.ReadFile(u.path(name))
	u.check(err)
	return string(data)
}

func (u user) apply(planner func(setup.Env) (setup.Plan, error)) (notes string) {
	plan, err := planner(u.env)
	u.check(err)
	u.check(plan.Apply(io.Discard))
	if again, err := planner(u.env); err != nil || len(again.Pending()) > 0 {
		u.Fatalf("a second time would change %d files: %v", len(again.Pending()), err)
	}
	return strings.Join(plan.Notes, "\n")
}

func (u user) want(file, key string, want any) {
	u.Helper()
	doc, err := jsonedit.Parse([]byte(u.read(file)))
	u.check(err)
	if got, _ := doc.Get(strings.Split(key, ".")...); !reflect.DeepEqual(got, want) {
		u.Errorf("%s is %#v, want %#v", key, got, want)
	}
}

func TestInstallFromNothing(t *testing.T) {
	u := newUser(t, nil)
	if openclaw.Host.Installed(u.env) {
		t.Error("it is installed before the install")
	}
	u.apply(openclaw.Host.Install)
	if !openclaw.Host.Installed(u.env) {
		t.Error("it is not installed")
	}
	u.want(configName, "plugins.load.paths", []any{u.path(".openclaw/ibid-plugin")})
	u.want(configName, "plugins.entries.ibid.enabled", true)
	u.want(configName, "plugins.entries.ibid.hooks.allowConversationAccess", true)
	u.want(configName, "plugins.allow", nil)
	u.want(".openclaw/ibid-plugin/ibid.json", "binary", "/opt/ibid")
	u.want(".openclaw/ibid-plugin/openclaw.plugin.json", "id", "ibid")
	u.want(".openclaw/ibid-plugin/package.json", "openclaw.extensions", []any{"./openclaw/index.ts"})
	u.read(".openclaw/ibid-plugin/openclaw/index.ts")
	u.read(".openclaw/ibid-plugin/js/ibid.ts")
}

func TestUninstallRestoresTheConfig(t *testing.T) {
	commented := "// mine\n{\n  gateway: { port: 18789 }, // the usual\n  plugins: {\n    allow: ['memory-core'],\n    load: { paths: ['~/other'] },\n    entries: {\n      /* keep */ other: { enabled: true },\n    },\n  },\n}\n"
	for name, config := range map[string]string{
		"JSON5":        commented,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(commented, "\n", "\r\n"),
		"no plugins":   "{\n  \"gateway\": {}\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, map[string]string{configName: config})
			u.apply(openclaw.Host.Install)
			u.want(configName, "plugins.entries.ibid.enabled", true)
			u.apply(openclaw.Host.Uninstall)
			if got := u.read(configName); got != config || openclaw.Host.Installed(u.env) {
				t.Errorf("it left a trace, or this config:\n%q\nwant:\n%q", got, config)
			}
		})
	}
}

func TestAllowList(t *testing.T) {
	for config, want := range map[string][]any{
		`{plugins: {allow: []}}`:                  {},
		`{plugins: {allow: ["a"]}}`:               {"a", "ibid"},
		`{plugins: {$include: "./plugins.json"}}`: {"ibid"},
	} {
		u := newUser(t, map[string]string{configName: config, ".openclaw/plugins.json": `{allow: ["a"]} // mine`})
		u.apply(openclaw.Host.Install)
		u.want(configName, "plugins.allow", want)
	}
	u := newUser(t, map[string]string{configName: `{plugins: {allow: ["ibid"]}}`})
	u.apply(openclaw.Host.Install)
	u.apply(openclaw.Host.Uninstall)
	u.want(configName, "plugins.allow", []any{"ibid"})
}

func TestRefusals(t *testing.T) {
	for _, config := range []string{`{plugins: `, `[]`, `{plugins: 3}`, `{plugins: {load: {paths: 3}}}`, `{$include: "absent.json"}`, `{$include: "openclaw.json"}`} {
		u := newUser(t, map[string]string{configName: config})
		if _, err := openclaw.Host.Install(u.env); err == nil || !strings.Contains(err.Error(), u.path(configName)) {
			t.Errorf("%s: got %v, want an error that names the file", config, err)
		}
	}
	u := newUser(t, nil)
	t.Setenv("OPENCLAW_NIX_MODE", "1")
	if _, err := openclaw.Host.Install(u.env); err == nil {
		t.Error("it would change a config that is managed elsewhere")
	}
}

func TestPlaces(t *testing.T) {
	for _, test := range []struct{ variable, value, existing, config, state string }{
		{"OPENCLAW_HOME", "~/h", "unrelated", "h/.openclaw/openclaw.json", "h/.openclaw"},
		{"OPENCLAW_STATE_DIR", "~/s", configName, "s/openclaw.json", "s"},
		{"OPENCLAW_CONFIG_PATH", "~/c.json5", configName, "c.json5", ".openclaw"},
		{"OPENCLAW_HOME", "", ".clawdbot/clawdbot.json", ".clawdbot/clawdbot.json", ".clawdbot"},
	} {
		u := newUser(t, map[string]string{test.existing: "{}"})
		t.Setenv(test.variable, test.value)
		u.apply(openclaw.Host.Install)
		u.want(test.config, "plugins.load.paths", []any{u.path(test.state + "/ibid-plugin")})
	}
}

func TestInstallNamesRivals(t *testing.T) {
	manifest := func(id string) string {
		return `{"id":"` + id + `","contracts":{"agentToolResultMiddleware":["openclaw"]}}`
	}
	u := newUser(t, map[string]string{
		configName:                    `{plugins: {load: {paths: ["~/linked"]}, entries: {linked: {enabled: true}, copied: {enabled: true}, quiet: {enabled: true}}}}`,
		"linked/openclaw.plugin.json": manifest("linked"),
		".openclaw/extensions/copied/openclaw.plugin.json":  manifest("copied"),
		".openclaw/extensions/dormant/openclaw.plugin.json": manifest("dormant"),
		".openclaw/extensions/quiet/openclaw.plugin.json":   `{"id":"quiet"}`,
	})
	notes := u.apply(openclaw.Host.Install)
	for id, want := range map[string]int{"linked": 1, "copied": 1, "dormant": 0, "quiet": 0} {
		if strings.Count(notes, "plugin "+id) != want {
			t.Errorf("want %s named %d times:\n%s", id, want, notes)
		}
	}
}

func TestExamine(t *testing.T) {
	for _, test := range []struct {
		config, about string
		found         bool
	}{
		{`{}`, "no Node.js", true},
		{`{}`, "may not read the conversation", true},
		{`{plugins: {entries: {ibid: {hooks: {allowConversationAccess: true}}}}}`, "may not read the conversation", false},
		{`{plugins: {enabled: false}}`, "loads no plugins", true},
		{`{plugins: {deny: ["ibid"]}}`, "plugins.deny", true},
		{`{plugins: {entries: {ibid: {hooks: {timeoutMs: 500}}}}}`, "discards a result", true},
		{`{plugins: {slots: {contextEngine: "other"}}}`, "context engine", true},
		{`{tools: {allow: ["read"]}}`, "hides ibid_expand", true},
		{`{tools: {allow: ["ibid_*"]}}`, "hides ibid_expand", false},
		{`{agents: {entries: {a: {tools: {deny: ["group:plugins"]}}}}}`, "agents.entries.a.tools hides", true},
		{`{}`, "prunes", false},
		{`{auth: {profiles: {a: {provider: "anthropic"}}}}`, "prunes", true},
		{`{auth: {profiles: {a: {provider: "anthropic"}}}, agents: {defaults: {contextPruning: {mode: "off"}}}}`, "prunes", false},
		{`{agents: {defaults: {model: "openai/gpt"}}}`, "Codex", true},
		{`{agents: {defaults: {model: "openai/gpt"}}, models: {providers: {openai: {agentRuntime: {id: "openclaw"}}}}}`, "Codex", false},
		{`{models: {providers: {p: {models: [{agentRuntime: {id: "claude-cli"}}]}}}}`, "claude-cli runtime", true},
	} {
		findings := openclaw.Host.Examine(t.Context(), newUser(t, map[string]string{configName: test.config}).env)
		if slices.ContainsFunc(findings, func(f setup.Finding) bool { return strings.Contains(f.What, test.about) && f.Fix != "" }) != test.found {
			t.Errorf("%s: want a finding about %q: %v, got %v", test.config, test.about, test.found, findings)
		}
	}
}

func TestExamineWhilePausedAndRedacting(t *testing.T) {
	u := newUser(t, nil)
	u.apply(openclaw.Host.Install)
	u.check(os.WriteFile(u.env.Home.Paused(), nil, 0o600))
	u.check(os.WriteFile(u.env.Home.FailClosed(), nil, 0o600))
	if got := openclaw.Host.Examine(t.Context(), u.env); len(got) != 1 || !strings.Contains(got[0].What, "redaction cannot cover") {
		t.Errorf("want only the routes that redaction misses, got %v", got)
	}
}
