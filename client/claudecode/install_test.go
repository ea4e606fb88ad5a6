package claudecode_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (u *user) read(path string) string {
	u.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		u.Fatal(err)
	}
	return string(data)
}

func (u *user) fails(args ...string) string {
	u.Helper()
	stdout, stderr, err := u.run("", args...)
	if err == nil {
		u.Errorf("ibid %v succeeded:\n%s", args, stdout)
	}
	return stdout + stderr
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestUninstallRestoresTheSettings(t *testing.T) {
	for name, settings := range map[string]string{
		"no rules": "{\n  \"model\": \"opus\"\n}\n",
		"rules":    "\ufeff{\r\n\t// mine\r\n\t\"permissions\": {\"allow\": [\"Read\"]}\r\n}\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			writeFile(t, u.config("settings.json"), settings)
			if u.ibid("install", "claude-code", "--dry-run"); exists(u.config("skills")) {
				t.Fatal("a dry run wrote files")
			}
			u.ibid("install", "claude-code")
			u.wantAll(u.read(u.config("settings.json")), "mcp__plugin_ibid_ibid__ibid_expand")
			u.wantAll(u.ibid("install", "claude-code"), "Nothing to change")
			u.ibid("uninstall", "claude-code")
			if got := u.read(u.config("settings.json")); got != settings || exists(u.config("skills", "ibid")) {
				t.Errorf("left the plugin, or %q", got)
			}
			u.wantAll(u.ibid("uninstall", "claude-code"), "Nothing to change")
		})
	}
}

func TestInstallRefusesWhatItWouldDamage(t *testing.T) {
	for name, c := range map[string]struct{ file, content string }{
		"broken settings": {"settings.json", `{"model": `},
		"odd rules":       {"settings.json", `{"permissions":{"allow":"Read"}}`},
		"a skill":         {"skills/ibid/SKILL.md", "Cite sources."},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			writeFile(t, u.config(c.file), c.content)
			u.wantAll(u.fails("install", "claude-code"), u.config(strings.TrimSuffix(c.file, "/SKILL.md")), "nothing was changed")
			_, _, _ = u.run("", "uninstall", "claude-code")
			if u.read(u.config(c.file)) != c.content || exists(u.config("skills", "ibid", "hooks")) {
				t.Error("files were changed")
			}
		})
	}
}

func TestOddPathsStayText(t *testing.T) {
	u := newUser(t)
	odd := filepath.Join(u.home, `it's "a" $(touch ran) `+"`touch ran` dir")
	program := u.read(u.binary)
	u.binary = filepath.Join(odd, "ibid")
	writeFile(t, u.binary, program)
	if err := os.Chmod(u.binary, 0o700); err != nil {
		t.Fatal(err)
	}
	u.env = []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(odd, "config"), "IBID_HOME=" + filepath.Join(odd, "state")}
	defer u.ibid("stop")
	u.ibid("install", "claude-code")
	u.wantAll(u.ibid("doctor"), "the installed hook folded a repeat")
	if exists(filepath.Join(u.home, "ran")) || exists(u.config()) {
		t.Error("a path was run, or CLAUDE_CONFIG_DIR ignored")
	}
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	u := newUser(t)
	writeFile(t, u.config("settings.json"), `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":"mask-secrets"}]}]}}`)
	u.wantAll(u.ibid("install", "claude-code"), "mask-secrets")
	u.wantAll(u.ibid("doctor"), "mask-secrets", "the installed hook folded a repeat")

	local := u.config("settings.local.json")
	writeFile(t, local, `{"disableAllHooks":true,"enabledPlugins":{"ibid@skills-dir":false},"permissions":{"deny":["mcp__*"]}}`)
	u.wantAll(u.fails("doctor"), local+" sets disableAllHooks", "claude plugin enable", "denies mcp__*")
	writeFile(t, local, "{}")

	for file, want := range map[string]string{"hooks/hooks.json": "the installed PostToolUse hook", ".mcp.json": "the installed MCP server"} {
		path := u.config("skills", "ibid", file)
		writeFile(t, path, strings.ReplaceAll(u.read(path), u.binary, filepath.Join(u.home, "moved")))
		u.wantAll(u.fails("doctor"), want, "fix: ibid install claude-code")
		u.ibid("install", "claude-code")
	}
}
