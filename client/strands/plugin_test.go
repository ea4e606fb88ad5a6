//go:build hosts

package strands_test

import (
	"encoding/json"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/text/marker"
)

func answerOf(s *hosttest.Scene) string { return s.Session.(*session).answer }

func TestUntrustedTextExpandsFenced(t *testing.T) {
	s := open(t, nil)
	for tool, fenced := range map[string]bool{"web_page": true, "lookup": true, "screenshot": false} {
		f := s.File(tool+".txt", 30)
		folded := &hosttest.Call{Tool: tool, Args: object{"path": f.Path}}
		s.Turn(do(s.Cat(f, 0)), do(folded))
		ids := dedup.MarkerIDs(s.Result(folded))
		if len(ids) == 0 {
			t.Fatalf("%s was not folded", tool)
		}
		expanded := new(s.Expand(ids[0]))
		s.Turn(do(expanded))
		s.WantWhole(expanded, f)
		if text := s.Result(expanded); strings.HasPrefix(text, "<<<EXTERNAL_UNTRUSTED_CONTENT") != fenced {
			t.Errorf("%s: want a fence: %v, got:\n%.200s", tool, fenced, text)
		}
	}
}

func TestBlocksKeepTheirKindAndOrder(t *testing.T) {
	s := open(t, nil)
	f := s.File("a.txt", 30)
	folded := &hosttest.Call{Tool: "screenshot", Args: object{"path": f.Path}}
	s.Turn(do(s.Cat(f, 0)), do(folded))
	s.WantFolded(folded, f)
	s.Session.(*session).run(t, "state", "")
	start, end := `[{"json":{"z":1.5,"text":"[ibid `, `","a":null}},{"image":{"format":"png","source":{"bytes":"cGl4ZWxz"}}},{"text":"A caption."}]`
	if history := answerOf(s); !strings.Contains(history, start) || !strings.Contains(history, end) {
		t.Errorf("the blocks changed:\n%s", history)
	}
}

func TestTheApplicationGetsNoMarker(t *testing.T) {
	t.Run("structured output", func(t *testing.T) {
		s := open(t, object{"structured": true})
		f := s.File("a.txt", 30)
		output := &hosttest.Call{Tool: "strands_structured_output", Args: object{"text": f.Text()}}
		s.Say(t, s.Model.Script(do(s.Cat(f, 0)), do(output)).Prompt)
		if answerOf(s) != f.Text() {
			t.Errorf("got:\n%s", answerOf(s))
		}
	})
	t.Run("delegation", func(t *testing.T) {
		s := open(t, object{"delegate": true})
		f := s.File("a.txt", 30)
		child := s.Model.Script(func(*hosttest.Request) hosttest.Answer { return hosttest.Answer{Text: f.Text()} })
		s.Say(t, s.Model.Script(do(s.Cat(f, 0)), do(new(s.Delegate(child.Prompt)))).Prompt)
		// The SDK puts the delegate's thinking first.
		if !strings.HasSuffix(answerOf(s), f.Text()) {
			t.Errorf("got:\n%s", answerOf(s))
		}
	})
}

func TestAgentsThatShareASession(t *testing.T) {
	for name, id := range map[string]string{"with their own ids": "child", "with one id": "agent"} {
		t.Run(name, func(t *testing.T) {
			s := open(t, object{"childSharesSession": true, "childID": id})
			f := s.File("a.txt", 30)
			childFirst, childSecond, own := s.Cat(f, 1), s.Cat(f, 2), s.Cat(f, 3)
			child := s.Model.Script(do(childFirst), do(childSecond))
			s.Turn(do(s.Cat(f, 0)), do(new(s.Delegate(child.Prompt))), do(own))
			s.WantWhole(childFirst, f)
			s.WantFolded(childSecond, f)
			s.WantFolded(own, f)
		})
	}
}

func TestASubAgentsSubAgentIsCovered(t *testing.T) {
	s := open(t, nil)
	f := s.File("a.txt", 30)
	first, second := s.Cat(f, 1), s.Cat(f, 2)
	grandchild := &hosttest.Call{Tool: "grandchild", Args: object{"input": s.Model.Script(do(first), do(second)).Prompt}}
	s.Turn(do(new(s.Delegate(s.Model.Script(do(s.Cat(f, 0)), do(grandchild)).Prompt))))
	s.WantWhole(first, f)
	s.WantFolded(second, f)
	if sessions := s.Status(t).Sessions; sessions != 1 {
		t.Errorf("got %d sessions, want the parent's alone", sessions)
	}
}

func TestSubAgentsCanBeLeftAlone(t *testing.T) {
	s := open(t, object{"ibid": object{"subAgents": false}})
	f := s.File("a.txt", 30)
	again := s.Cat(f, 1)
	s.Turn(do(new(s.Delegate(s.Model.Script(do(s.Cat(f, 0)), do(again)).Prompt))))
	s.WantWhole(again, f)
}

func TestObserveChangesNothing(t *testing.T) {
	s := open(t, object{"ibid": object{"profile": "observe"}})
	f := s.File("a.txt", 30)
	again := s.Cat(f, 1)
	s.Turn(do(s.Cat(f, 0)), do(again))
	s.WantWhole(again, f)
	if status := s.Status(t); status.Sessions != 1 || len(status.Missed) > 0 {
		t.Errorf("the service did not see the session: %+v", status)
	}
}

func TestRedactionFailsClosed(t *testing.T) {
	s := open(t, object{"ibid": object{"redact": true}})
	f := s.File("a.txt", 3)
	call := s.Cat(f, 0)
	s.Turn(hosttest.After(func() { s.Break(t) }, do(call)))
	if text := s.Result(call); !strings.HasPrefix(text, "ibid withheld this") {
		t.Errorf("got: %s", text)
	}
	sent := len(s.Requests())
	s.Say(t, "An unchecked prompt.")
	if len(s.Requests()) > sent || !strings.Contains(answerOf(s), "ibid doctor") {
		t.Errorf("the prompt was not blocked: %s", answerOf(s))
	}
}

func TestAnErrorInThePlugin(t *testing.T) {
	for name, redact := range map[string]bool{"fails open": false, "fails closed under redaction": true} {
		t.Run(name, func(t *testing.T) {
			s := open(t, object{"ibid": object{"redact": redact}})
			f := s.File("a.txt", 3)
			breaking, later := new(s.Shell("touch break-the-plugin; cat "+f.Path)), new(s.Shell("touch "+f.Path+".ran"))
			s.Turn(do(breaking), do(later))
			s.Say(t, "An unchecked prompt.")
			_, err := os.Stat(f.Path + ".ran")
			for what, passed := range map[string]bool{
				"result": lastRequest(s).Has(f.Lines[0]), "call": err == nil, "prompt": lastRequest(s).Has("unchecked"),
			} {
				if passed == redact {
					t.Errorf("the %s passed: %v", what, passed)
				}
			}
		})
	}
}

func TestSidecar(t *testing.T) {
	s := open(t, object{"ibid": object{"autoStart": false}})
	f := s.File("a.txt", 30)
	before, after := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(do(s.Cat(f, 0)), do(before))
	s.WantWhole(before, f)
	if _, err := os.Stat(s.IbidHome.Store()); err == nil {
		t.Fatal("the plugin started the service")
	}

	// The world's cleanup stops it, after the audit has used it.
	sidecar := s.Command(s.Binary, "serve")
	must(t, sidecar.Start())
	go func() { _ = sidecar.Wait() }()
	socket, err := s.IbidHome.HTTPSocket()
	must(t, err)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			break
		}
	}
	s.Turn(do(after))
	s.WantFolded(after, f)
	if pid := s.Status(t).PID; int(pid) != sidecar.Process.Pid {
		t.Errorf("process %d serves, not the sidecar", pid)
	}
}

func TestExpandToolIsTheOneThatIsCharged(t *testing.T) {
	s := open(t, nil)
	s.Turn()
	var want object
	var request struct{ Tools []object }
	must(t, json.Unmarshal([]byte(marker.Definition), &want))
	must(t, json.Unmarshal(lastRequest(s).Raw, &request))
	if !slices.ContainsFunc(request.Tools, func(tool object) bool { return reflect.DeepEqual(tool, want) }) {
		t.Errorf("want %v among %v", want, request.Tools)
	}
}

func TestConsumerTypeChecks(t *testing.T) {
	app := hosttest.Cache(t, "strands", "app")
	tsc := hosttest.NewWorld(t).Command(app+"/node_modules/.bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "consumer.mts")
	tsc.Dir = app
	if out, err := tsc.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
