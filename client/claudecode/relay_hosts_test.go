//go:build hosts

package claudecode_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestBehindTheProxy(t *testing.T) {
	t.Parallel()
	d := newDriver(t, moduleVersion)
	d.args = []string{"--allowedTools", "Grep"}
	d.wrapper = []string{d.Binary, "run", "--"}
	t.Run("usage counts once", func(t *testing.T) { billedOnce(t, d) })
	t.Run("with the plugin", func(t *testing.T) { foldsOnceAndExpands(t, d) })

	d.Ibid(t, "uninstall", "claude-code")
	t.Run("without the plugin", func(t *testing.T) { foldsOnceAndExpands(t, d) })
	t.Run("retiring", func(t *testing.T) { hosttest.NewScene(t, d.World, d, hosttest.Options{}).Retiring() })

	// Settings outrank the environment, where the upstream is now one that does not answer.
	d.env = []string{"ANTHROPIC_BASE_URL=http://127.0.0.1:1"}
	writeFile(t, filepath.Join(d.Workspace, ".claude", "settings.json"),
		encode(object{"env": object{"ANTHROPIC_BASE_URL": d.ModelURL}}))
	d.args = append(d.args, "--settings", `{"env":{"GREETING":"from the flag"}}`)
	t.Run("with an upstream in the settings", func(t *testing.T) {
		s := foldsOnceAndExpands(t, d)
		greeting := d.Shell("printenv GREETING")
		s.Turn(hosttest.Do(&greeting))
		if requests := s.Requests(); !requests[len(requests)-1].Has("from the flag") {
			t.Error("the user's own --settings were lost")
		}
	})
}

// billedOnce has both the plugin and the proxy report each request.
func billedOnce(t *testing.T, d *driver) {
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	check := s.Itemise()
	f := s.File("a.txt", 40)
	child := s.Model.Script(hosttest.Do(s.Cat(f, 0)))
	s.Turn(hosttest.Do(s.Cat(f, 0)), hosttest.Do(new(d.Delegate(child.Prompt))), hosttest.Do(s.Cat(f, 1)))
	check()
}

func foldsOnceAndExpands(t *testing.T, d *driver) *hosttest.Scene {
	before := countsSoFar(t, d)
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	f := s.File("a.txt", 40)
	first, again := s.Cat(f, 0), s.Cat(f, 1)
	s.Turn(hosttest.Do(first), hosttest.Do(again))
	s.WantWhole(first, f)
	s.WantFolded(again, f)
	expanded := d.Expand(markerOf(s, again))
	s.Turn(hosttest.Do(&expanded))
	s.WantWhole(&expanded, f)

	isOthers := func(tool string) bool { return !strings.Contains(tool, "ibid") }
	if tools := slices.DeleteFunc(slices.Clone(s.Requests()[0].Tools), isOthers); len(tools) != 1 {
		t.Errorf("the model is offered %v", tools)
	}
	after := countsSoFar(t, d)
	if after.Results != before.Results+3 || after.References != before.References+1 || after.Billed == before.Billed {
		t.Errorf("the report went from %+v to %+v", before, after)
	}
	return s
}

type counts struct {
	Results, References int
	Billed              struct{ Requests int }
}

func countsSoFar(t *testing.T, d *driver) (found counts) {
	if err := json.Unmarshal([]byte(d.Ibid(t, "report", "--json")), &found); err != nil {
		t.Fatal(err)
	}
	return found
}
