//go:build hosts

package claudecode_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// relayed works Claude Code under "ibid run", with a process for each turn.
type relayed struct {
	*driver
	hosttest.Session // only Say is used

	continues bool
}

func (r *relayed) Open(*testing.T, hosttest.Options) hosttest.Session { return r }

func (r *relayed) Say(t *testing.T, prompt string) {
	args := []string{"--print", prompt}
	if r.continues {
		args = append(args, "--continue")
	}
	r.continues = true
	r.Relay(t, []string{
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + r.ModelURL + "/gateway",
		"CLAUDE_CODE_TMPDIR=" + filepath.Join(r.UserHome, "tmp"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
	}, r.program, args...)
}

func TestRunWithoutThePlugin(t *testing.T) {
	t.Parallel()
	r := &relayed{driver: newDriver(t, moduleVersion)}
	r.Ibid(t, "uninstall", "claude-code")
	s := hosttest.NewScene(t, r.World, r, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.EditThenReread(), s.FailTwice(), s.WaysBack(f), s.SubAgent(f, nil), s.KillService(f))
	s.Play(s.Repeat("resume", f, 3))
	s.WantExtensions(0)
	s.WantUpstream("/gateway/v1/messages", "X-Api-Key", "dummy")
}

func TestRunWithThePluginProcessesEachResultOnce(t *testing.T) {
	t.Parallel()
	r := &relayed{driver: newDriver(t, moduleVersion)}
	s := hosttest.NewScene(t, r.World, r, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.FailTwice(), s.WaysBack(f))
	s.WantExtensions(0)

	var report struct{ Results, References int }
	if err := json.Unmarshal([]byte(r.Ibid(t, "report", "--json")), &report); err != nil {
		t.Fatal(err)
	}
	// The acts make seven calls, and three of their results are folded.
	if report.Results != 7 || report.References != 3 {
		t.Errorf("the report counts %+v", report)
	}
}
