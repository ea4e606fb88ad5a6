//go:build hosts

package hermes

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/text/marker"
)

type scene struct {
	*hosttest.Scene
	hermes *session
}

var do = hosttest.Do

func TestHermes(t *testing.T) {
	d := newDriver(t)
	for _, own := range []struct {
		name string
		play func(scene)
	}{
		{"doctor", doctor},
		{"expand's definition", expandDefinition},
		{"execute_code", executeCode},
		{"untrusted text", untrustedText},
		{"spilled result", spilledResult},
		{"parallel threads", parallelThreads},
		{"background review", backgroundReview},
		{"folding beside rivals", foldingBesideRivals},
		{"a rival's input rewrite", rivalRewritesInput},
		{"prompt rule after resume", promptRuleAfterResume},
		{"reading again", readingAgain},
		{"tool search", toolSearch},
		{"hooks on worker threads", workerThreads},
		{"a restored orphan stays", restoredOrphanStays},
		{"a missed orphan stays", missedOrphanStays},
		{"an orphan with the service down", orphanWhileDown},
	} {
		t.Run(own.name, func(t *testing.T) {
			s := hosttest.NewScene(t, d.World, d, hosttest.Options{Scenario: own.name})
			own.play(scene{s, s.Session.(*session)})
		})
	}
	t.Run("hooks", func(t *testing.T) {
		command := d.Command(d.python(t), filepath.Join(d.tests, "test_hooks.py"))
		command.Env = append(command.Env, "IBID_TEST_BIN="+d.Binary)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
	hosttest.Run(t, d.World, d)
	t.Run("the hermes command", func(t *testing.T) { hermesCommand(t, d) })
}

func hermesCommand(t *testing.T, d *driver) {
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	f := s.File("a.txt", 60)
	folded := s.Cat(f, 1)
	// A fresh note keeps Hermes from looking for an update.
	write(t, d.folder.path(".update_check"), fmt.Sprintf(`{"ts": %d, "behind": 0, "rev": null, "ver": "0.19.0"}`, time.Now().Unix()))
	command := d.Command(d.python(t), "-m", "hermes_cli.main", "chat", "-Q", "-q", s.Model.Script(do(s.Cat(f, 0)), do(folded)).Prompt)
	command.Env = append(command.Env, "IBID_HOME=")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	s.WantFolded(folded, f)
	if tools := s.Requests()[0].Tools; !slices.Contains(tools, marker.ExpandTool) {
		t.Errorf("the default toolsets lack %s: %v", marker.ExpandTool, tools)
	}
}

func (s scene) lastRequest() *hosttest.Request { return s.Requests()[len(s.Requests())-1] }

func doctor(s scene) {
	report := s.Ibid(s.T, "doctor")
	for _, want := range []string{"the plugin folded a repeat", "a-before also rewrites", "z-after also rewrites"} {
		if !strings.Contains(report, want) {
			s.T.Errorf("doctor does not say %q:\n%s", want, report)
		}
	}
	defer s.Ibid(s.T, "install", "hermes")
	write(s.T, filepath.Join(s.hermes.folder.plugin(), setup.SettingsName), fmt.Sprintf(`{"binary": "/absent", "home": %q}`, s.T.TempDir()))
	output, err := s.Command(s.Binary, "doctor").Output()
	if err == nil || !strings.Contains(string(output), "round trip through the plugin failed") || !strings.Contains(string(output), "/absent") {
		s.T.Errorf("doctor does not name a missing program (%v):\n%s", err, output)
	}
}

func expandDefinition(s scene) {
	s.Turn()
	var want map[string]any
	var request struct{ Tools []map[string]any }
	check(s.T, json.Unmarshal([]byte(marker.Definition), &want))
	check(s.T, json.Unmarshal(s.lastRequest().Raw, &request))
	for _, tool := range request.Tools {
		if function, ok := tool["function"].(map[string]any); ok {
			tool = map[string]any{"name": function["name"], "description": function["description"], "input_schema": function["parameters"]}
		}
		if reflect.DeepEqual(tool, want) {
			return
		}
	}
	s.T.Errorf("none of %v is defined as %s", s.lastRequest().Tools, marker.Definition)
}

func executeCode(s scene) {
	seen, unseen := s.File("seen.txt", 60), s.File("unseen.txt", 60)
	folded, later, program := s.Cat(seen, 1), s.Cat(unseen, 0), &hosttest.Call{}
	copied := seen.Path + ".copy"
	s.Turn(do(s.Cat(seen, 0)), do(folded), func(r *hosttest.Request) hosttest.Answer {
		marker := "[ibid " + strings.Join(dedup.MarkerIDs(s.Result(folded)), "") + ": as before]"
		// The program joins the marker, so that only the inner call holds it.
		*program = call("execute_code", "code", fmt.Sprintf(`from hermes_tools import terminal, write_file
print("lines", [terminal(command="cat " + path)["output"].count("entry") for path in (%q, %q)])
print(write_file(path=%q, content=%q + %q))`, seen.Path, unseen.Path, copied, marker[:3], marker[3:]))
		return do(program)(r)
	}, do(later))
	if text := s.Result(program); !strings.Contains(text, "lines [60, 60]") || !strings.Contains(text, "ibid marker") || setup.Exists(copied) {
		s.T.Errorf("the program must get whole results, and write no marker:\n%s", text)
	}
	s.WantWhole(later, unseen)
}

func untrustedText(s scene) {
	f := s.File("page.txt", 60)
	folded, expanded := new(call("mcp_page", "path", f.Path, "visit", "second")), &hosttest.Call{}
	s.Turn(do(new(call("mcp_page", "path", f.Path))), do(folded), func(r *hosttest.Request) hosttest.Answer {
		*expanded = s.Expand(strings.Join(dedup.MarkerIDs(s.Result(folded)), ""))
		return do(expanded)(r)
	})
	s.WantFolded(folded, f)
	s.WantWhole(expanded, f)
	if text := s.Result(expanded); !strings.HasPrefix(text, "<<<EXTERNAL_UNTRUSTED_CONTENT") {
		s.T.Errorf("the text came back without a fence:\n%.200s", text)
	}
}

// Folding would bring this result under the limit, and so give the model far more than the preview.
func spilledResult(s scene) {
	known, fresh := s.File("known.txt", 250), s.File("fresh.txt", 400)
	both := new(s.Shell("cat " + known.Path + " " + fresh.Path))
	s.Turn(do(s.Cat(known, 0)), do(both))
	if text := s.Result(both); !strings.HasPrefix(text, "<persisted-output>") || len(dedup.MarkerIDs(text)) > 0 {
		s.T.Errorf("a result over the limit for this window came as %d bytes:\n%.200s", len(text), text)
	}
}

func parallelThreads(s scene) {
	missed := s.Status(s.T).Missed
	f := s.File("a.txt", 60)
	var commands [][]string
	var firsts, repeats []*hosttest.Call
	for session := range 4 {
		var reads []*hosttest.Call
		for i := range 12 {
			twin := hosttest.File{Path: fmt.Sprint(f.Path, ".", session, ".", i), Lines: f.Lines}
			s.Save(twin)
			reads = append(reads, new(s.Read(twin.Path)))
		}
		firsts, repeats = append(firsts, reads[:6]...), append(repeats, reads[6:]...)
		commands = append(commands, []string{rand.Text(), "say", s.Model.Script(do(reads[:6]...), do(reads[6:]...)).Prompt})
	}
	s.hermes.run(s.T, commands...)
	for i := range firsts {
		s.WantWhole(firsts[i], f)
		s.WantFolded(repeats[i], f)
	}
	if now := s.Status(s.T).Missed; !reflect.DeepEqual(now, missed) {
		s.T.Errorf("calls were missed: %v", now)
	}
}

func backgroundReview(s scene) {
	f := s.File("a.txt", 60)
	log := f.Path + ".events"
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = ['/bin/sh', '-c', 'cat >> \"$0\"', %q]\nevents = ['call']\ntimeout = '5s'\n", log))
	endTurn := func(*hosttest.Request) hosttest.Answer { return hosttest.Answer{Text: "That is all."} }
	// The review sees the same prompt, and takes the step that is left.
	s.Say(s.T, s.Model.Script(do(s.Cat(f, 0)), endTurn, do(s.Cat(f, 1))).Prompt)
	s.hermes.do(s.T, "review")
	again := s.Cat(f, 2)
	s.Turn(do(again))
	s.WantFolded(again, f)

	file, err := os.Open(log)
	check(s.T, err)
	defer file.Close()
	var contexts []string
	for events := json.NewDecoder(file); events.More(); {
		var event struct{ Session, Context string }
		check(s.T, events.Decode(&event))
		kind, _, _ := strings.Cut(event.Context, "-")
		contexts = append(contexts, event.Session+" "+kind)
	}
	if id := s.hermes.id; !slices.Equal(contexts, []string{id + " main", id + " review", id + " main"}) {
		s.T.Errorf("the calls came from %q", contexts)
	}
}

// A reply that lost is no source, and what the rival delivered in its place is one.
func foldingBesideRivals(s scene) {
	for _, rival := range []hosttest.Rival{hosttest.RivalBefore, hosttest.RivalAfter} {
		f := s.File(string(rival)+".txt", 60)
		masked, again := new(s.Shell("cat "+f.Path+`; echo rival-secret"-"`+string(rival))), s.Cat(f, 0)
		s.Turn(do(masked), do(again))
		s.WantWhole(masked, f)
		s.WantFolded(again, f)
	}
}

// The user's rule and a rival both rewrite one call. The rival's may be a sandbox, so it must stand.
func rivalRewritesInput(s scene) {
	const rule = `case "$(cat)" in *also-by-rule*) echo "{\"args\": {\"command\": \"echo ruled\"}}";; esac`
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = ['/bin/sh', '-c', '%s']\nevents = ['call']\ntimeout = '5s'\n", rule))
	both := new(s.Shell("echo confine-me also-by-rule"))
	s.Turn(do(both))
	if text := s.Result(both); !strings.Contains(text, "confined") {
		s.T.Errorf("the other plugin's rewrite was undone: %s", text)
	}
}

// Hermes answers a second read of an unchanged file with a stub, and blocks the fourth in a row.
func readingAgain(s scene) {
	f := s.File("a.txt", 60)
	twin := hosttest.File{Path: f.Path + ".twin", Lines: f.Lines}
	s.Save(twin)
	folded, again, needless := new(s.Read(twin.Path)), new(s.Read(twin.Path)), new(s.Read(twin.Path))
	s.Turn(do(new(s.Read(f.Path))), do(folded), do(again), do(needless))
	s.WantFolded(folded, f)
	s.WantWhole(again, f)
	if text := s.Result(needless); !strings.Contains(text, `"unchanged"`) {
		s.T.Errorf("Hermes's own check must still stop a needless read:\n%.200s", text)
	}

	log := s.File("log.txt", 60)
	afterChange := func(line int, read *hosttest.Call) hosttest.Step {
		return hosttest.After(func() {
			log.Lines[line] = fmt.Sprint("a new line ", line)
			s.Save(log)
		}, do(read))
	}
	third, fourth := new(s.Read(log.Path)), new(s.Read(log.Path))
	s.Turn(do(new(s.Read(log.Path))), afterChange(20, new(s.Read(log.Path))), afterChange(40, third), do(fourth))
	s.WantFolded(third, log)
	s.WantWhole(fourth, log)
}

// Later versions hide every plugin's tools by default. The pinned one does so on request.
func toolSearch(s scene) {
	config, err := os.ReadFile(s.hermes.folder.config())
	check(s.T, err)
	write(s.T, s.hermes.folder.config(), string(config)+"tools: {tool_search: {enabled: 'on'}}\n")
	defer write(s.T, s.hermes.folder.config(), string(config))

	f := s.File("page.txt", 60)
	visit := func(when string) *hosttest.Call {
		args := map[string]any{"path": f.Path, "visit": when}
		return &hosttest.Call{Tool: "tool_call", Args: map[string]any{"name": "mcp_page", "arguments": args}}
	}
	folded, expanded := visit("second"), &hosttest.Call{}
	s.Turn(do(visit("first")), do(folded), func(r *hosttest.Request) hosttest.Answer {
		*expanded = s.Expand(strings.Join(dedup.MarkerIDs(s.Result(folded)), ""))
		return do(expanded)(r)
	})
	if tools := s.lastRequest().Tools; slices.Contains(tools, "mcp_page") || !slices.Contains(tools, marker.ExpandTool) {
		s.T.Errorf("tool search must hide the other plugin's tool, and not ibid's: %v", tools)
	}
	s.WantFolded(folded, f)
	s.WantWhole(expanded, f)
}

// The user's rule is for the user's prompts, and not for the one that Hermes writes for a review.
func workerThreads(s scene) {
	s.hermes.do(s.T, "run_hooks_on", "workers")
	defer s.hermes.do(s.T, "run_hooks_on", "caller")
	s.Configure(s.T, `[command]
run = ['echo', '{"block": "No."}']
events = ['prompt']
timeout = '5s'
`)
	s.Say(s.T, "banned-wording")
	s.hermes.do(s.T, "review")
	if r := s.lastRequest(); r.Has("banned-wording") || !r.Has("Review the conversation above") {
		s.T.Errorf("the review must get its own prompt, and not the blocked one: %.300v", r.Items[1:])
	}
}

func promptRuleAfterResume(s scene) {
	const rule = `case "$(cat)" in *banned-wording*) echo "{\"block\": \"No.\"}";; esac`
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = ['/bin/sh', '-c', '%s']\nevents = ['prompt']\ntimeout = '5s'\n", rule))
	s.Say(s.T, "banned-wording")
	s.Resume(s.T)
	s.Turn()
	if r := s.lastRequest(); r.Has("banned-wording") || !r.Has("blocked this prompt") {
		s.T.Error("the blocked prompt came back with the session")
	}
}
