//go:build hosts

package gemini_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// masking reads a file, and folds a repeat of it when the source is about to be masked. It
// then reads on until the host has masked the source, but not the repeat.
func masking(s *hosttest.Scene) hosttest.Act {
	f := s.File("masked.txt", 60)
	source, repeat := new(s.Read(f.Path)), s.Cat(f, 1)
	filler := func(name string, count int) hosttest.Step {
		var reads []*hosttest.Call
		for i := range count {
			reads = append(reads, new(s.Read(s.File(fmt.Sprint(name, i), 600).Path)))
		}
		return hosttest.Do(reads...)
	}
	steps := []hosttest.Step{
		hosttest.Do(source), filler("early", 5), hosttest.Do(repeat), filler("late", 4), hosttest.Do(new(s.Shell("true"))),
	}
	return hosttest.Act{Name: "masking", Steps: steps, Check: func() {
		requests := s.Requests()
		if last, _ := requests[len(requests)-1].Result(source); !strings.Contains(last.Text, "<tool_output_masked>") {
			s.T.Fatal("the host did not mask the source, so this proves nothing")
		}
		s.WantRestored(repeat, f)
	}}
}

// The user has only a key, and the upstream is in the host's .env file.
func TestAPIKey(t *testing.T) {
	d := newDriver(t, "GEMINI_API_KEY=dummy")
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.EditThenReread(), s.FailTwice(), s.WaysBack(f), s.CopyMarker(f), s.SubAgent(f, nil), s.KillService(f))
	s.WantExtensions(0)
	s.Ibid(t, "stop")
	s.Play(s.Repeat("resume", f, 3), masking(s))
	// The host doubles each result when it resumes, and masks once.
	s.WantExtensions(2)

	s.WantUpstream("/gateway/v1beta/models/", "X-Goog-Api-Key", "dummy")
	if after, _ := os.ReadFile(d.config("settings.json")); string(after) != quiet {
		t.Errorf("the settings have become:\n%s", after)
	}
	if left, err := os.ReadDir(d.config("extensions")); err == nil {
		t.Errorf("the run left the extensions %v", left)
	}
}

func TestUsage(t *testing.T) {
	d := newDriver(t, "GEMINI_API_KEY=dummy")
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	check := s.Itemise()
	reread, f := s.Reread()
	s.Play(reread, s.SubAgent(f, nil))
	check()
}

func TestVertexInTheTerminalWithASharedService(t *testing.T) {
	d := newDriver(t, "GOOGLE_API_KEY=dummy")
	d.inTerminal = true
	d.configure(t, "settings.json", strings.Replace(quiet, "{", `{"security": {"auth": {"selectedType": "vertex-ai"}},`, 1))
	d.variables = append(d.variables, "GOOGLE_VERTEX_BASE_URL="+d.ModelURL)
	d.UseShared(t)
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.WaysBack(f), s.CopyMarker(f))
	s.WantUpstream("/v1beta1/publishers/google/models/", "X-Goog-Api-Key", "dummy")
	if _, err := os.Stat(d.IbidHome.Store()); err == nil {
		t.Error("a local service was started")
	}
}
