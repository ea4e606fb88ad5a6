package claudecode_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestTheStatusLineIsOfferedInstalledAndRemoved(t *testing.T) {
	u := newUser(t)
	const before = "{\n  \"model\": \"opus\"\n}\n"
	path := u.config("settings.json")
	writeFile(t, path, before)
	u.wantAll(u.ibid("install", "claude-code"), "ibid install claude-code --statusline")
	if strings.Contains(u.read(path), "statusLine") {
		t.Fatal("it was installed unasked")
	}
	u.ibid("install", "claude-code", "--statusline")
	installed := u.read(path)
	var settings struct {
		StatusLine struct{ Type, Command string }
	}
	if err := json.Unmarshal([]byte(installed), &settings); err != nil || settings.StatusLine.Type != "command" {
		t.Fatal(installed, err)
	}
	command := exec.Command("/bin/sh", "-c", settings.StatusLine.Command)
	command.Env = []string{"HOME=" + u.home}
	command.Stdin = strings.NewReader(`{"session_id":"s","cost":{"total_cost_usd":2}}`)
	if line, err := command.CombinedOutput(); string(line) != "ibid: cost $2.00\n" {
		t.Errorf("the command gave %q, %v", line, err)
	}

	writeFile(t, path, strings.Replace(installed, u.binary, "/moved/ibid", 1))
	if u.ibid("install", "claude-code"); u.read(path) != installed {
		t.Errorf("after a move, the settings are %s", u.read(path))
	}
	if u.ibid("uninstall", "claude-code"); u.read(path) != before {
		t.Errorf("uninstall left %s", u.read(path))
	}
	u.wantAll(u.fails("install", "hermes", "--statusline"), "only for claude-code")
}

func TestTheUsersOwnStatusLineStays(t *testing.T) {
	u := newUser(t)
	for _, own := range []string{"~/mine.sh", "ibid statusline", "'/bin/ibid' statusline --home '/state' | cut -c -40"} {
		before := `{"statusLine": {"type": "command", "command": "` + own + `"}}`
		writeFile(t, u.config("settings.json"), before)
		u.wantAll(u.ibid("install", "claude-code", "--statusline"), "Your own status line stays")
		if u.ibid("uninstall", "claude-code"); u.read(u.config("settings.json")) != before {
			t.Errorf("%s became %s", before, u.read(u.config("settings.json")))
		}
	}
}
