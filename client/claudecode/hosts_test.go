//go:build hosts

package claudecode_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	. "github.com/ibid/ibid/internal/testing/hosttest" //nolint:revive // these tests read like its scenarios
)

const fence = "<<<EXTERNAL_UNTRUSTED_CONTENT"

func TestModule(t *testing.T)  { testVersion(t, moduleVersion) }
func TestClassic(t *testing.T) { testVersion(t, classicVersion) }

// usageOfCopies checks that the history which a new process finds is not billed again.
func usageOfCopies(_ *driver, s *Scene) {
	check := s.Itemise()
	f := s.File("a.txt", 40)
	s.Turn(Do(s.Cat(f, 0)), Do(s.Cat(f, 1)))
	s.Resume(s.T)
	s.Turn(Do(s.Cat(f, 2)))
	c := s.Session.(*conversation)
	c.stop()
	c.start(s.T, "--resume", c.id, "--fork-session")
	s.Turn(Do(s.Cat(f, 3)))
	check()
}

func testVersion(t *testing.T, version string) {
	t.Parallel()
	d := newDriver(t, version)
	t.Run("doctor", func(t *testing.T) {
		d.Env = []string{"PATH=" + filepath.Dir(d.program) + ":" + os.Getenv("PATH")}
		defer func() { d.Env = nil }()
		route := map[bool]string{false: "ok       the route in use is the hooks module", true: "warning  the route in use is the classic hooks"}[d.classic()]
		report := d.Ibid(t, "doctor")
		if !strings.Contains(report, route) || strings.Contains(report, "fix:") != d.classic() || d.Status(t).Sessions != 0 {
			t.Error(report)
		}
		writeFile(t, d.config("skills", "ibid", "claudecode", "register.ts"), "export function register(")
		defer d.Ibid(t, "install", "claude-code")
		if out, _ := d.Command(d.Binary, "doctor").Output(); strings.Contains(string(out), "in use is the hooks module") {
			t.Errorf("with a broken module: %s", out)
		}
	})
	Run(t, d.World, d)

	server, _ := filepath.Abs(filepath.Join("test", "other-server.mjs"))
	d.args = []string{"--mcp-config", encode(object{"mcpServers": object{"other": object{"command": "node", "args": []string{server}}}}), "--allowedTools", "Grep,Glob"}
	for _, own := range []struct {
		name string
		play func(*driver, *Scene)
	}{
		{"untrusted text expands fenced", expandsFenced},
		{"orphans after an automatic compaction", orphansGivenBack},
		{"a sub-agent's compaction", subAgentCompaction},
		{"one route for each event", oneRoute},
		{"usage after a resume and a fork", usageOfCopies},
		{"other tools", otherTools},
		{"reading again", readAgain},
		{"a rewrite approves nothing", rewriteApprovesNothing},
		{"rewritten input is no source", rewrittenInput},
		{"no secret in the transcript", transcriptRedacted},
	} {
		t.Run(own.name, func(t *testing.T) { own.play(d, NewScene(t, d.World, d, Options{})) })
	}
	t.Run("no request asks to clear results", func(t *testing.T) {
		if slices.ContainsFunc(d.Model.Requests(), func(r *Request) bool { return bytes.Contains(r.Raw, []byte(`"type":"clear_tool_uses`)) }) {
			t.Error("this version has the provider clear old results, which the classic hooks cannot see")
		}
	})
	if !d.classic() {
		t.Run("shared service with a CA that the host lacks", func(t *testing.T) { leftToClassicHooks(t, d, "NODE_EXTRA_CA_CERTS=") })
		t.Run("shared service beside a proxy", func(t *testing.T) {
			leftToClassicHooks(t, d, "HTTPS_PROXY="+d.ModelURL, "NO_PROXY=127.0.0.1")
		})
		t.Run("a prompt over 4 MiB", func(t *testing.T) { hugePrompt(NewScene(t, d.World, d, Options{})) })
		d.env = []string{`CLAUDE_CODE_EXTRA_BODY={"context_management":{"edits":[{"type":"clear_tool_uses_20250919","keep":{"type":"tool_uses","value":3}}]}}`}
		t.Run("the provider clears results", func(t *testing.T) { providerClears(NewScene(t, d.World, d, Options{})) })
	}
}

func leftToClassicHooks(t *testing.T, d *driver, env ...string) {
	d.Env, d.env = d.ServeShared(t).Variables(), env
	t.Cleanup(func() { d.Env, d.env = nil, nil })
	s := NewScene(t, d.World, d, Options{})
	f := s.File("a.txt", 40)
	again := s.Cat(f, 1)
	s.Turn(Do(s.Cat(f, 0)), Do(again))
	s.WantFolded(again, f)
	expanded := &Call{Tool: "mcp__plugin_ibid_ibid__ibid_expand", Args: object{"id": markerOf(s, again)}}
	s.Turn(Do(expanded))
	s.WantWhole(expanded, f)
}

func page(f File, variant int) *Call {
	return &Call{Tool: "mcp__other__page", Args: object{"path": f.Path, "variant": variant}}
}

func markerOf(s *Scene, call *Call) string {
	s.T.Helper()
	ids := dedup.MarkerIDs(s.Result(call))
	if len(ids) == 0 {
		s.T.Fatalf("there is no marker in:\n%.500s", s.Result(call))
	}
	return ids[0]
}

// tooLong makes the host compact. The older version first sends the request once more.
func (d *driver) tooLong() []Step {
	refuse := func(*Request) Answer { return Answer{Overflow: true} }
	if d.classic() {
		return []Step{refuse, refuse}
	}
	return []Step{refuse}
}

// printFile is a command that the host does not take for reading a file.
func printFile(s *Scene, f File, variant int) *Call {
	return new(s.Shell(fmt.Sprintf("cat %s | head -n %d", f.Path, len(f.Lines)+variant)))
}

func expandsFenced(_ *driver, s *Scene) {
	outside, own := s.File("page.txt", 40), s.File("own.txt", 40)
	outsideAgain, ownAgain := page(outside, 1), s.Cat(own, 1)
	s.Turn(Do(page(outside, 0)), Do(outsideAgain), Do(s.Cat(own, 0)), Do(ownAgain))
	fenced, plain := new(s.Expand(markerOf(s, outsideAgain))), new(s.Expand(markerOf(s, ownAgain)))
	s.Turn(Do(fenced, plain))
	s.WantWhole(fenced, outside)
	if !strings.Contains(s.Result(fenced), fence) || strings.Contains(s.Result(plain), fence) {
		s.T.Errorf("want only the first fenced:\n%.200s\n%.200s", s.Result(fenced), s.Result(plain))
	}
}

func orphansGivenBack(d *driver, s *Scene) {
	own, outside, small := s.File("own.txt", 40), s.File("page.txt", 40), s.File("small.txt", 2)
	first, ownAgain, outsideAgain := printFile(s, own, 0), printFile(s, own, 1), page(outside, 1)
	var after *Request
	before := []Step{Do(first, page(outside, 0)), Do(s.Cat(small, 0)), Do(s.Cat(small, 1)), Do(ownAgain, outsideAgain)}
	s.Turn(slices.Concat(before, d.tooLong(), []Step{func(r *Request) Answer {
		after = r
		return Answer{Calls: []*Call{s.Cat(small, 2)}}
	}})...)
	if _, kept := after.Result(first); kept {
		s.T.Fatal("the host did not compact, so this proves nothing")
	}
	if _, kept := after.Result(ownAgain); !kept {
		s.T.Fatal("the host did not keep the last results, so this proves nothing")
	}
	for _, line := range slices.Concat(own.Lines, outside.Lines) {
		if !after.Has(line) {
			s.T.Fatalf("after the compaction, the model lacks %q", line)
		}
	}
	// The module puts text back into its result. A note is another place, so there it needs a fence.
	if after.Has(fence) != d.classic() {
		s.T.Errorf("fenced: %v", after.Has(fence))
	}
	// The audit checks that the text is saved as it was sent.
	s.Resume(s.T)
	s.Turn()
}

// hugePrompt passes the size that a module may send, in our requests and in the model's.
func hugePrompt(s *Scene) {
	f := s.File("a.txt", 40)
	first, second := s.Cat(f, 0), s.Cat(f, 1)
	roomy := func(calls ...*Call) Step {
		return func(*Request) Answer { return Answer{Calls: calls, InputTokens: 1000} }
	}
	s.Say(s.T, s.Model.Script(roomy(first), roomy(second)).Prompt+strings.Repeat("한글한글한글한글한글 ", 150_000))
	s.WantFolded(second, f)
	if requests := s.Requests(); len(requests[0].Raw) < 4<<20 {
		s.T.Error("the request is small, so this proves nothing")
	}
}

func providerClears(s *Scene) {
	f, small := s.File("a.txt", 40), s.File("small.txt", 2)
	whileKept, afterwards := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(Do(s.Cat(f, 0)), Do(whileKept), Do(s.Cat(small, 0)), Do(afterwards))
	s.WantFolded(whileKept, f)
	s.WantWhole(afterwards, f)
}

func subAgentCompaction(d *driver, s *Scene) {
	f, small := s.File("a.txt", 40), s.File("small.txt", 2)
	after := printFile(s, f, 1)
	before := []Step{Do(printFile(s, f, 0)), Do(s.Cat(small, 0)), Do(s.Cat(small, 1)), Do(s.Cat(small, 2))}
	child := s.Model.Script(slices.Concat(before, d.tooLong(), []Step{Do(after)})...)
	s.Turn(Do(new(s.Delegate(child.Prompt))))
	s.Await(child)
	s.WantGone(after, f)
	s.WantWhole(after, f)
}

// oneRoute counts what the service is asked, also after /clear has changed the session's id.
func oneRoute(d *driver, s *Scene) {
	log := filepath.Join(s.T.TempDir(), "events")
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = %s\nevents = [\"prompt\", \"call\", \"result\"]\ntimeout = \"5s\"\n",
		encode([]string{"/bin/sh", "-c", `{ cat; echo; } >>"$0"`, log})))
	f := s.File("a.txt", 40)
	for range 2 {
		first, second := s.Cat(f, 0), s.Cat(f, 1)
		s.Turn(Do(first), Do(second))
		s.WantWhole(first, f)
		s.WantFolded(second, f)
		s.Say(s.T, "/clear")
	}
	events, _ := os.ReadFile(log)
	for needle, want := range map[string]int{"follow script": 2, `"event":"call"`: 4, `"event":"result"`: 4} {
		if got := bytes.Count(events, []byte(needle)); got != want {
			s.T.Errorf("%d events have %s, want %d", got, needle, want)
		}
	}
	if states, _ := filepath.Glob(s.IbidHome.Path("claude-code", "*.json.lock")); len(states) > 0 && !d.classic() {
		s.T.Errorf("the classic hooks worked on %d sessions", len(states))
	}
	tools := slices.DeleteFunc(slices.Clone(s.Requests()[0].Tools), func(tool string) bool { return !strings.Contains(tool, "ibid") })
	if len(tools) != 1 {
		s.T.Errorf("the model is offered %v", tools)
	}
}

// otherTools shows that the host takes each shape, and that text outside ASCII survives.
func otherTools(d *driver, s *Scene) {
	f := s.File("a.txt", 40)
	for i := range f.Lines {
		f.Lines[i] += " é \ufeff😀 <b>"
	}
	s.Save(f)
	grep := &Call{Tool: "Grep", Args: object{"pattern": "entry", "path": f.Path, "output_mode": "content"}}
	child := s.Model.Script(func(*Request) Answer { return Answer{Text: f.Text()} })
	report, mixed := new(s.Delegate(child.Prompt)), new(s.Shell("cat "+f.Path+"; echo 'new ü 😀'"))
	s.Turn(Do(s.Cat(f, 0)), Do(grep), Do(mixed), Do(report))
	s.WantFolded(grep, f)
	s.WantFolded(mixed, f)
	if !strings.Contains(s.Result(mixed), "\nnew ü 😀") {
		s.T.Errorf("the new line is damaged: %s", s.Result(mixed))
	}
	// Newer versions indent a report before the module sees it, so its lines are no repeats.
	if d.classic() {
		s.WantFolded(report, f)
	}

	var names File
	for i := range 30 {
		names.Lines = append(names.Lines, filepath.Base(s.File(fmt.Sprintf("a-rather-long-name-%02d.md", i), 1).Path))
	}
	glob := func(pattern string) *Call {
		return &Call{Tool: "Glob", Args: object{"pattern": pattern, "path": filepath.Dir(f.Path)}}
	}
	again := glob("a-*.md")
	s.Turn(Do(glob("*.md")), Do(again))
	s.WantFolded(again, names)
}

// readAgain covers the version that answers a repeated Read with a stub of its own.
func readAgain(_ *driver, s *Scene) {
	f := s.File("a.txt", 40)
	folded, again := new(s.Read(f.Path)), new(s.Read(f.Path))
	s.Turn(Do(printFile(s, f, 0)), Do(folded), Do(again))
	s.WantFolded(folded, f)
	s.WantWhole(again, f)
}

func rewriteApprovesNothing(_ *driver, s *Scene) {
	inside, outside := s.File("a.txt", 1).Path+".new", filepath.Join(s.T.TempDir(), "outside")
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = %s\nevents = [\"call\"]\ntimeout = \"5s\"\n",
		encode([]string{"/bin/echo", encode(object{"args": s.Write(outside, "text").Args})})))
	call := new(s.Write(inside, "text"))
	s.Turn(Do(call))
	if _, err := os.Stat(outside); err == nil || !strings.Contains(s.Result(call), outside) {
		s.T.Errorf("a write outside the workspace was not left to the user: %s", s.Result(call))
	}
}

// rewrittenInput shows that arguments which the model never wrote are no source.
func rewrittenInput(_ *driver, s *Scene) {
	f := s.File("a.txt", 40)
	rule := `case "$(cat)" in *rewrite-me*) printf %s "$0";; esac`
	s.Configure(s.T, fmt.Sprintf("[command]\nrun = %s\nevents = [\"call\"]\ntimeout = \"5s\"\n",
		encode([]string{"/bin/sh", "-c", rule, encode(object{"args": s.Write(f.Path+".new", f.Text()).Args})})))
	written := s.Cat(File{Path: f.Path + ".new", Lines: f.Lines}, 0)
	s.Turn(Do(new(s.Write(f.Path+".new", "rewrite-me"))), Do(written))
	s.WantWhole(written, f)
}

func transcriptRedacted(d *driver, s *Scene) {
	const secret = "zebra-7731-crossing"
	s.T.Cleanup(func() {
		s.Ibid(s.T, "stop")
		s.Ibid(s.T, "start")
	})
	s.Configure(s.T, "[redact]\nenabled = true\npatterns = ['zebra-\\d+-\\w+']\n")
	f := s.File("a.txt", 3)
	f.Lines = append(f.Lines, "password "+secret)
	s.Save(f)
	s.Turn(Do(&Call{Tool: "Read", Args: object{"file_path": f.Path, "offset": 0}}), Do(s.Cat(f, 0)))
	c := s.Session.(*conversation)
	c.stop()
	transcripts, _ := filepath.Glob(d.config("projects", "*", c.id+".jsonl"))
	if len(transcripts) != 1 {
		s.T.Fatalf("transcripts: %v", transcripts)
	}
	if data, _ := os.ReadFile(transcripts[0]); bytes.Contains(data, []byte(secret)) || !bytes.Contains(data, []byte(f.Lines[0])) {
		s.T.Error("the host's transcript has the secret, or lacks the result")
	}
}
