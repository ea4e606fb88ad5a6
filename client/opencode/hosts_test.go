//go:build hosts

package opencode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestOpenCode(t *testing.T) {
	host := newServer(t)
	hosttest.RunOnMessageList(t, host.World, host)
	scene := func(t *testing.T) *hosttest.Scene { return hosttest.NewScene(t, host.World, host, hosttest.Options{}) }
	t.Run("pruning", func(t *testing.T) { pruning(scene(t)) })
	t.Run("an agent without the tool", func(t *testing.T) { agentWithoutTool(scene(t)) })
	t.Run("requests in Bun", func(t *testing.T) { requestsInBun(t, host) })

	t.Run("doctor", func(t *testing.T) {
		host.Env = []string{"PATH=" + filepath.Dir(host.program) + string(filepath.ListSeparator) + os.Getenv("PATH")}
		if report := host.Ibid(t, "doctor"); !strings.Contains(report, "the plugin folds a repeat and expands it") {
			t.Error(report)
		}
	})
}

// pruning has the host clear a marker's source. It spares two turns and 40,000 tokens, and acts if 20,000 can go.
func pruning(s *hosttest.Scene) {
	f := s.File("a.txt", 60)
	source, folded := s.Cat(f, 0), s.Cat(f, 1)
	var fillers []*hosttest.Call
	for i := range 6 {
		fillers = append(fillers, s.Cat(s.File(fmt.Sprintf("filler%d.txt", i), 700), 0))
	}
	s.Turn(hosttest.Do(source), hosttest.Do(fillers...), hosttest.Do(folded))
	s.Turn()
	s.Turn()
	awaitPruning(s.T, s.Session.(*session))
	s.Turn()
	s.WantRestored(folded, f)
}

func awaitPruning(t *testing.T, s *session) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		// The oldest result is the last to go.
		for _, part := range s.messages(t)[1].Parts {
			if part.State.Time.Compacted != 0 {
				return
			}
		}
	}
	t.Fatal("the host did not prune")
}

// agentWithoutTool checks that a marker names the expand tool only to an agent that has it.
func agentWithoutTool(s *hosttest.Scene) {
	f := s.File("a.txt", 60)
	parents, childs := s.Cat(f, 1), s.Cat(f, 2)
	child := s.Model.Script(hosttest.Do(s.Cat(f, 0)), hosttest.Do(childs))
	s.Turn(hosttest.Do(s.Cat(f, 0)), hosttest.Do(parents), hosttest.Do(new(task("explore", child.Prompt))))
	s.Await(child)
	for call, hasTool := range map[*hosttest.Call]bool{parents: true, childs: false} {
		s.WantFolded(call, f)
		if strings.Contains(s.Result(call), "ibid_expand") != hasTool {
			s.T.Errorf("the agent has the tool: %v, but got %s", hasTool, s.Result(call))
		}
		for _, request := range s.Requests() {
			_, hasResult := request.Result(call)
			if hasResult && slices.Contains(request.Tools, "ibid_expand") != hasTool {
				s.T.Errorf("the agent was offered %v", request.Tools)
			}
			if hasResult && hasTool && !strings.Contains(string(request.Raw), `"required":["id"]`) {
				s.T.Error("the tool requires more than an id")
			}
		}
	}
}
