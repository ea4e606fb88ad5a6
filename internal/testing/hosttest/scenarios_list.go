//go:build unix

package hosttest

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

// Forker is a Session that can go on as a copy of itself, under another id.
type Forker interface {
	Fork(t *testing.T)
}

// listScenarios are those for a plugin that rewrites the outgoing list of messages.
// In none of them does the host change its history, so no request may change it either.
var listScenarios = []scenario{
	{name: "re-read", play: reread},
	{name: "edit then re-read", play: editThenReread},
	{name: "failing command twice", play: failingTwice},
	{name: "parallel calls", play: parallelCalls},
	{name: "sub-agent", play: subAgent},
	{name: "expand", play: expand},
	{name: "ask again", play: askAgain},
	{name: "marker in a write", play: markerInWrite},
	{name: "rewind or trim", play: rewind},
	{name: "fork", play: fork},
	{name: "resume while the service is down", play: resumeWhileDown},
	{name: "pause", play: pause},
	{name: "service killed midway", play: serviceKilled},
	{name: "input rewritten", play: inputRewritten},
	{name: "prompt blocked", play: promptBlocked},
	{name: "result redacted", play: redaction},
	{name: "prompt redacted", play: promptRedacted},
}

// RunOnMessageList plays the scenarios for a plugin that rewrites the outgoing list of messages.
// The driver's sessions must be Forkers.
func RunOnMessageList(t *testing.T, w *World, driver Driver) {
	t.Run("usage", func(t *testing.T) { usageReported(NewScene(t, w, driver, Options{Scenario: "usage"})) })
	t.Run("budget", func(t *testing.T) { budgetRefuses(NewScene(t, w, driver, Options{Scenario: "usage"})) })
	for _, s := range listScenarios {
		if reason, ok := driver.Traits().Impossible[s.name]; ok {
			t.Logf("%s: impossible: %s", s.name, reason)
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			scene := NewScene(t, w, driver, Options{Scenario: s.name})
			s.play(scene)
			scene.wantOnlyAppends()
		})
	}
	t.Run("retiring", func(t *testing.T) { NewScene(t, w, driver, Options{}).Retiring() })
	t.Run("compaction", func(t *testing.T) { summarised(NewScene(t, w, driver, Options{})) })
}

// wantOnlyAppends checks that each request begins with all of the one that it follows.
func (s *Scene) wantOnlyAppends() {
	for number, request := range s.Requests() {
		if request.Previous == nil {
			continue
		}
		before, now := conversationOf(request.Previous), conversationOf(request)
		if len(now) < len(before) || !slices.EqualFunc(before, now[:len(before)], isSame) {
			s.T.Errorf("request %d does not extend the one before:\n%.3000v\n%.3000v", number, before, now)
		}
	}
}

// wantLastWith checks that the latest request has a call's result as the model first got it.
func (s *Scene) wantLastWith(call *Call) {
	requests := s.Requests()
	last, _ := requests[len(requests)-1].Result(call)
	if last.Text != s.Result(call) {
		s.T.Errorf("the result of %v has become:\n%.500s", call.Args, last.Text)
	}
}

func fork(s *Scene) {
	f := s.File("a.txt", fileLines)
	before, after := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(Do(s.Cat(f, 0)), Do(before))
	s.Session.(Forker).Fork(s.T)
	s.Turn(Do(after))
	s.WantFolded(before, f)
	s.WantFolded(after, f)
	s.wantLastWith(before)
}

// resumeWhileDown leaves a new process of the host with only the journal to go by.
func resumeWhileDown(s *Scene) {
	f := s.File("a.txt", fileLines)
	before, during, after := s.Cat(f, 1), s.Cat(f, 2), s.Cat(f, 3)
	s.Turn(Do(s.Cat(f, 0)), Do(before))
	mend := s.Break(s.T)
	s.Resume(s.T)
	s.Turn(Do(during), After(mend, Do(after)))
	s.WantFolded(before, f)
	s.WantWhole(during, f)
	s.WantFolded(after, f)
	s.wantLastWith(before)
}

// summarised compacts under redaction. The summariser must get the results, with no secret and no marker.
func summarised(s *Scene) {
	s.redact()
	f := s.File("first.txt", fileLines)
	f.Lines[1] = "password " + secret
	s.Save(f)
	folded := s.Cat(f, 1)
	s.Turn(Do(s.Cat(f, 0)), Do(folded))
	s.WantFolded(folded, f)
	compaction(s)

	var given string
	for _, request := range s.Requests() {
		if request.Side {
			given += string(request.Raw)
		}
	}
	if !strings.Contains(given, "password [ibid redacted: ") || s.modelGot(secret) {
		s.T.Error("the summariser got the secret, or did not get the result")
	}
	if ids := dedup.MarkerIDs(given); len(ids) > 0 {
		s.T.Errorf("the summariser got the markers %v", ids)
	}
}

// WantRestored checks that the latest request has f's text in a result that was folded at first.
func (s *Scene) WantRestored(call *Call, f File) {
	s.T.Helper()
	s.WantFolded(call, f)
	requests := s.Requests()
	last, _ := requests[len(requests)-1].Result(call)
	if linesIn(last.Text, f) < len(f.Lines) {
		s.T.Errorf("%v did not get its text back:\n%.500s", call.Args, last.Text)
	}
}
