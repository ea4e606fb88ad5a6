//go:build unix

package claudecode_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/testshared"
)

func TestInstallRecordsASharedService(t *testing.T) {
	u, shared := newUser(t), testshared.Start(t)
	settings := u.config("skills", "ibid", "ibid.json")
	u.ibid("install", "claude-code")
	if err := os.Chmod(settings, 0o644); err != nil {
		t.Fatal(err)
	}
	u.env = shared.Variables()
	printed := u.ibid("install", "claude-code")
	if info, err := os.Stat(settings); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings are not private: %v, %v", info, err)
	}

	u.env = nil
	u.wantAll(u.ibid("install", "claude-code"), "Nothing to change")
	report := u.ibid("doctor")
	u.wantAll(report, shared.Address+" folded a repeat", "up to date", "the installed hook folded a repeat")
	if strings.Contains(printed+report, shared.Token) || exists(filepath.Join(u.ibidHome, "ibid.db")) {
		t.Error("the token was printed, or a local service started")
	}

	// The same service under another name gets no token.
	for _, variable := range []string{"IBID_TOKEN=wrong", "IBID_ADDRESS=" + strings.Replace(shared.Address, "127.0.0.1", "localhost", 1)} {
		u.env = []string{variable, "IBID_CA=" + shared.CA}
		u.wantAll(u.fails("doctor"), "names no tenant", "up to date")
	}

	u.env = []string{"IBID_ADDRESS=local"}
	if u.ibid("install", "claude-code"); strings.Contains(u.read(settings), shared.Token) {
		t.Error("the token is still recorded")
	}
}

func TestBadSettingsAreRefusedByInstallAndSurvivedByHooks(t *testing.T) {
	for variable, cause := range map[string]string{
		"IBID_ADDRESS=https://me:s3cret@ibid.invalid": "must have the form",
		"IBID_ADDRESS=http://ibid.invalid":            "plain text",
		"IBID_TOKEN=s3cret\r\nX-Other: 1":             "printable",
		"IBID_CA=" + os.DevNull:                       "no certificate",
	} {
		t.Run(cause, func(t *testing.T) {
			u := newUser(t)
			u.env = []string{"IBID_ADDRESS=https://ibid.invalid", variable}
			if got := u.fails("install", "claude-code"); !strings.Contains(got, cause) || strings.Contains(got, "s3cret") || exists(u.config()) {
				t.Errorf("install: %s", got)
			}
			if reply := u.hook("UserPromptSubmit", object{"prompt": "hello"}); len(reply) > 0 || !exists(filepath.Join(u.ibidHome, "missed")) {
				t.Errorf("want it passed and counted: %v", reply)
			}
			u.env = append(u.env, "IBID_REDACT_ENABLED=true")
			u.wantAll(encode(u.hook("UserPromptSubmit", object{"prompt": "hello"})), "withheld")
		})
	}
}

func TestASharedServicesRedactionHoldsUntilItIsOff(t *testing.T) {
	u, shared := newUser(t), testshared.Start(t)
	u.env = shared.Variables()
	for _, on := range []string{"true", "false"} {
		shared.Configure(t, "[redact]\nenabled = "+on+"\n")
		u.hook("UserPromptSubmit", object{"prompt": "hello"})
		shared.Revoke(t)
		if reply := u.hook("UserPromptSubmit", object{"prompt": "hello"}); (reply["decision"] == "block") != (on == "true") {
			t.Errorf("with redaction %s: %v", on, reply)
		}
	}
}
