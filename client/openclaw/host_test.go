//go:build hosts

package openclaw_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/hosttest"
)

// TestOpenClaw has everything in one gateway, which is slow to start.
func TestOpenClaw(t *testing.T) {
	g := newGateway(t)
	if *memoryBench {
		for _, r := range routes {
			t.Run(r.name, func(t *testing.T) { measureMemory(t, g, r) })
		}
		return
	}
	hosttest.Run(t, g.World, driver{gateway: g})
	for _, test := range []struct {
		name, model string
		play        func(*hosttest.Scene)
	}{
		{"untrusted text", "", untrustedText},
		{"reset", "", reset},
		{"overflow within a turn", "", overflow},
		{"masked secret", "", maskedSecret},
		{"redacted transcript", "", redactedTranscript},
		{"old media reference", "", oldMediaReference},
		{"wide text over the cap", "", wideText},
		{"Code Mode", "mock/code", codeMode},
	} {
		t.Run(test.name, func(t *testing.T) { test.play(g.scene(t, test.model)) })
	}
	t.Run("doctor", func(t *testing.T) { doctor(t, g) })
	t.Run("stand-in host", func(t *testing.T) { standIn(t, g) })
	t.Run("three hours later", func(t *testing.T) { acrossPause(t, g) })
}

func (g *gateway) scene(t *testing.T, model string) *hosttest.Scene {
	return hosttest.NewScene(t, g.World, driver{gateway: g, model: model}, hosttest.Options{})
}

// part returns some lines of f, and a call that prints them.
func part(s *hosttest.Scene, f hosttest.File, skip, lines int) (hosttest.File, *hosttest.Call) {
	return hosttest.File{Path: f.Path, Lines: f.Lines[skip : skip+lines]}, new(s.Shell(fmt.Sprintf("sed -n %d,%dp %s", skip+1, skip+lines, f.Path)))
}

func markerID(s *hosttest.Scene, call *hosttest.Call) string {
	ids := dedup.MarkerIDs(s.Result(call))
	if len(ids) == 0 {
		s.T.Fatalf("there is no marker in:\n%.500s", s.Result(call))
	}
	return ids[0]
}

func untrustedText(s *hosttest.Scene) {
	page := s.File("page.txt", 60)
	fetch := func(id string) *hosttest.Call {
		return new(s.Shell(fmt.Sprintf(`echo '<<<EXTERNAL_UNTRUSTED_CONTENT id="%[1]s">>>'; cat %s; echo '<<<END_EXTERNAL_UNTRUSTED_CONTENT id="%[1]s">>>'`, id, page.Path)))
	}
	again := fetch("fedcba9876543210")
	s.Turn(hosttest.Do(fetch("0123456789abcdef")), hosttest.Do(again))
	s.WantFolded(again, page)
	if got := strings.Count(s.Result(again), `EXTERNAL_UNTRUSTED_CONTENT id="fedcba9876543210">>>`); got != 2 {
		s.T.Errorf("%d of the host's 2 fence lines are left:\n%s", got, s.Result(again))
	}
	expanded := new(s.Expand(markerID(s, again)))
	s.Turn(hosttest.Do(expanded))
	s.WantWhole(expanded, page)
	if before, after, _ := strings.Cut(s.Result(expanded), strings.TrimSpace(page.Text())); !regexp.MustCompile(`(?i)untrusted`).MatchString(before) || strings.TrimSpace(after) == "" {
		s.T.Errorf("the text came back between %q and %q, want a fence", before, after)
	}
}

func reset(s *hosttest.Scene) {
	f, conversation := s.File("a.txt", 60), s.Session.(session)
	s.Turn(hosttest.Do(s.Cat(f, 0)))
	conversation.call(s.T, "sessions.reset", object{"key": conversation.key})
	after, again := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(hosttest.Do(after), hosttest.Do(again))
	s.WantGone(after, f)
	s.WantWhole(after, f)
	s.WantFolded(again, f)
}

func overflow(s *hosttest.Scene) {
	f := s.File("a.txt", 60)
	after, again := s.Cat(f, 1), s.Cat(f, 2)
	tooLong := func(*hosttest.Request) hosttest.Answer { return hosttest.Answer{Overflow: true} }
	s.Turn(hosttest.Do(s.Cat(f, 0)))
	s.Turn(hosttest.Do(s.Cat(s.File("b.txt", 3), 0)), tooLong, hosttest.Do(after), hosttest.Do(again))
	s.WantGone(after, f)
	s.WantWhole(after, f)
	s.WantFolded(again, f)
}

// maskedSecret has the host change a line after the hook. The scene's audit fails
// if a marker stands for the line as it was.
func maskedSecret(s *hosttest.Scene) {
	secret := "sk-" + strings.Repeat("dummy0", 6)
	f := s.File("a.txt", 60)
	f.Lines[30] = "OPENAI_API_KEY=" + secret
	s.Save(f)
	first, second := s.Cat(f, 0), s.Cat(f, 1)
	s.Turn(hosttest.Do(first), hosttest.Do(second))
	if strings.Contains(s.Result(first), secret) {
		s.T.Fatal("the host masked nothing, so this proves nothing")
	}
	s.WantFolded(second, f)
	if text := s.Result(second); !strings.Contains(text, "OPENAI_API_KEY=") || strings.Contains(text, secret) {
		s.T.Errorf("the line is not there, masked:\n%s", text)
	}
}

// redactedTranscript checks the copy of a command's output that the host stores beside the model's.
func redactedTranscript(s *hosttest.Scene) {
	conversation := s.Session.(session)
	for i, keep := range []bool{false, true} {
		s.Configure(s.T, fmt.Sprintf("[redact]\nenabled = true\npatterns = ['zebra-\\d+']\nkeep_original = %v\n", keep))
		s.Turn(hosttest.Do(new(s.Shell(fmt.Sprintf("echo zebra-$((%d + 7000))", i)))))
		secret, transcript := fmt.Sprint("zebra-700", i), conversation.call(s.T, "sessions.get", object{"key": conversation.key})
		if strings.Contains(string(transcript), secret) != keep || s.Requests()[len(s.Requests())-1].Has(secret) {
			s.T.Errorf("with keep_original = %v the transcript is:\n%s", keep, transcript)
		}
	}
}

// oldMediaReference has the host change a line of an old result in the request alone.
func oldMediaReference(s *hosttest.Scene) {
	f := s.File("a.txt", 60)
	f.Lines[30] = "see [media attached: photo.png]"
	s.Save(f)
	first, second := s.Cat(f, 0), s.Cat(f, 1)
	s.Turn(hosttest.Do(first))
	for range 3 {
		s.Turn()
	}
	s.Turn(hosttest.Do(second))
	s.WantGone(second, hosttest.File{Path: f.Path, Lines: f.Lines[30:31]})
	s.WantFolded(second, f)
	if !strings.Contains(s.Result(second), f.Lines[30]) {
		s.T.Errorf("a marker stands for a line that the host has changed:\n%s", s.Result(second))
	}
}

// wideText is under the cap in characters, and over it by the host's weights.
func wideText(s *hosttest.Scene) {
	f := s.File("a.txt", 400)
	for i := range f.Lines {
		f.Lines[i] = fmt.Sprint(i, " ", strings.Repeat(string(rune(0x4e00+i)), 60))
	}
	s.Save(f)
	whole := s.Cat(f, 0)
	head, headCall := part(s, f, 0, 40)
	tail, tailCall := part(s, f, 300, 40)
	s.Turn(hosttest.Do(whole), hosttest.Do(headCall), hosttest.Do(tailCall))
	s.WantGone(tailCall, tail)
	s.WantFolded(headCall, head)
	s.WantWhole(tailCall, tail)
}

// codeMode checks that a program gets its calls' results whole, and that they do not count as seen.
func codeMode(s *hosttest.Scene) {
	f := s.File("a.txt", 60)
	read := fmt.Sprintf("(await read({path: %q})).content", f.Path)
	unseen, first, second := new(code("return "+read+".length")), new(code("return "+read)), new(code("return '' + "+read))
	measured := new(code("return 'length ' + " + read + ".length"))
	s.Turn(hosttest.Do(unseen), hosttest.Do(first), hosttest.Do(second), hosttest.Do(measured))
	s.WantWhole(first, f)
	s.WantFolded(second, f)
	if want := fmt.Sprint("length ", len(f.Text())); !strings.Contains(s.Result(measured), want) {
		s.T.Errorf("the program did not get the file whole: %s", s.Result(measured))
	}
	id := markerID(s, second)
	expanded, write := new(s.Expand(id)), new(code(fmt.Sprintf("return await write({path: %q, content: '[ibid ' + '%s: as before]'})", f.Path, id)))
	s.Turn(hosttest.Do(expanded), hosttest.Do(write))
	s.WantWhole(expanded, f)
	if !strings.Contains(s.Result(write), "ibid marker") {
		s.T.Errorf("a program wrote a marker: %s", s.Result(write))
	}
}

func doctor(t *testing.T, g *gateway) {
	report := g.Ibid(t, "doctor")
	for _, want := range []string{"the plugin folds a repeat and expands it", "rival-before", "rival-after", "contextPruning.mode off"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

// standIn covers what a scripted model cannot bring about, such as the Codex runtime's events.
func standIn(t *testing.T, g *gateway) {
	tests, err := filepath.Abs(filepath.Join("test", "plugin.test.mjs"))
	must(t, err)
	command := g.Command("node", "--test", tests)
	command.Env = append(command.Env, "IBID_BIN="+g.Binary)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
