//go:build unix

package clienttest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/text/marker"
)

// Adapter is an application that uses one in its real framework.
//
// The program finds the model at $OPENAI_BASE_URL. It reads each turn as a line of JSON, and answers with one.
// It keeps each session's history by the framework's own means, in its working folder. It has the
// tools search(ids), which returns the files passages/ID as JSON hits, save(text), which appends
// to the file saved, and delegate(input), which runs a sub-agent.
type Adapter struct {
	Command []string
	// SummarisesAll means that the framework's summary keeps no message.
	SummarisesAll bool
	// HandOff is the tool that passes the conversation to another agent, if there is one.
	HandOff string
}

// RunAdapter plays the scenarios for adapters.
func RunAdapter(t *testing.T, adapter Adapter) {
	a := &application{World: hosttest.NewWorld(t), Adapter: adapter, owner: t}
	a.url = serveModel(t, a.Model)
	check(t, os.Mkdir(filepath.Join(a.Workspace, "passages"), 0o700))
	for id := range 8 {
		check(t, os.WriteFile(filepath.Join(a.Workspace, "passages", fmt.Sprint(id)), []byte(passage(id)), 0o600))
	}
	for _, scenario := range []struct {
		name string
		play func(*story)
	}{
		{"overlapping searches", overlappingSearches},
		{"expand and the guard", expandAndGuard},
		{"a checkpoint and an outage", checkpointAndOutage},
		{"trimming", func(s *story) { losingSources(s, "trim", true) }},
		{"summarising", func(s *story) { losingSources(s, "summarise", !s.app.SummarisesAll) }},
		{"retiring", retiring},
		{"other agents", otherAgents},
		{"redaction and budgets", redactionAndBudgets},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			scenario.play(&story{Scene: hosttest.NewScene(t, a.World, a, hosttest.Options{}), app: a})
		})
	}
}

func passage(id int) string {
	var text strings.Builder
	for i := range 12 {
		crates := (id + 3) * (i + 7) * 37
		fmt.Fprintf(&text, "Rule%[1]dx%[2]d says that depot %[1]d keeps %[3]d crates until day %[2]d. ", id, i, crates)
	}
	return strings.TrimSpace(text.String())
}

// middleOf is a part of a passage that no marker quotes.
func middleOf(id int) string { return fmt.Sprintf("Rule%dx6 says", id) }

// story is one conversation.
type story struct {
	*hosttest.Scene
	app *application
}

func search(ids ...int) *hosttest.Call {
	return &hosttest.Call{Tool: "search", Args: map[string]any{"ids": ids}}
}

// search makes one turn.
func (s *story) search(ids ...int) *hosttest.Call {
	s.T.Helper()
	call := search(ids...)
	s.Turn(hosttest.Do(call))
	return call
}

func (s *story) latest() *hosttest.Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

func (s *story) wantOnce(ids ...int) {
	s.T.Helper()
	for _, id := range ids {
		if copies := strings.Count(string(s.latest().Raw), middleOf(id)); copies != 1 {
			s.T.Errorf("the model has passage %d %d times", id, copies)
		}
	}
}

func (s *story) markerIn(call *hosttest.Call) string {
	s.T.Helper()
	ids := dedup.MarkerIDs(s.Result(call))
	if len(ids) == 0 {
		s.T.Fatalf("no marker in %.300s", s.Result(call))
	}
	return ids[0]
}

func overlappingSearches(s *story) {
	checkBill := s.Itemise()
	s.search(0, 1, 2)
	second := s.search(2, 3, 1)
	s.Turn(hosttest.Do(search(3, 4), search(4, 0, 5)), hosttest.Do(search(5, 1)))
	s.wantOnce(0, 1, 2, 3, 4, 5)
	s.WantExtensions(0)
	checkBill()
	if result := s.Result(second); !strings.Contains(result, "doc-1") || !strings.Contains(result, marker.ExpandTool) {
		s.T.Errorf("a hit's id, or the way back, is not in %s", result)
	}
	history := s.app.latest.History
	if strings.Contains(history, marker.Opening) || strings.Count(history, middleOf(1)) < 3 {
		s.T.Errorf("the application's own history was changed: %s", history)
	}
}

func expandAndGuard(s *story) {
	s.search(0, 1)
	folded := s.search(1, 2)
	expand := func(id string) *hosttest.Call {
		return &hosttest.Call{Tool: marker.ExpandTool, Args: map[string]any{"id": id}}
	}
	save := func(text string) *hosttest.Call {
		return &hosttest.Call{Tool: "save", Args: map[string]any{"text": text}}
	}
	known, unknown := expand(s.markerIn(folded)), expand("123456789012")
	copied := save(s.Result(folded))
	s.Turn(hosttest.Do(known, unknown), hosttest.Do(copied), hosttest.Do(save("plain")))
	for call, want := range map[*hosttest.Call]string{known: middleOf(1), unknown: "unknown id", copied: "Not run"} {
		if !strings.Contains(s.Result(call), want) {
			s.T.Errorf("%s gave %.300q, want %q in it", call.Tool, s.Result(call), want)
		}
	}
	if saved, err := os.ReadFile(filepath.Join(s.Workspace, "saved")); string(saved) != "plain" {
		s.T.Errorf("saved %q, %v", saved, err)
	}
}

func checkpointAndOutage(s *story) {
	s.search(0, 1)
	s.markerIn(s.search(1, 2))
	mend := s.Break(s.T)
	s.Resume(s.T)
	if missed := s.search(2, 3); !strings.Contains(s.Result(missed), middleOf(2)) {
		s.T.Errorf("without the service the result is %s", s.Result(missed))
	}
	mend()
	s.markerIn(s.search(3, 4))
	s.WantExtensions(0)
}

// losingSources leaves it to the scene's audit that no marker lacks its text.
func losingSources(s *story, mode string, keepsResults bool) {
	first := s.search(0, 1)
	s.search(2)
	s.search(3)
	folded := s.search(0, 4)
	s.markerIn(folded)
	s.app.mode = mode
	s.Turn()
	if mode == "summarise" {
		s.app.mode = ""
	}
	if !keepsResults {
		// Such a framework summarises after the turn.
		s.Turn()
	}
	if s.latest().Has(middleOf(1)) {
		s.T.Fatalf("the framework kept the result of %s", first.ID)
	}
	if _, kept := s.latest().Result(folded); kept != keepsResults {
		s.T.Fatalf("the framework kept the folded result: %t", kept)
	}
	if keepsResults {
		s.wantOnce(0, 4)
	}
	s.search(0, 5)
	s.markerIn(s.search(5, 6))
	s.wantOnce(0, 5, 6)
}

func otherAgents(s *story) {
	s.search(0, 1)
	own, again := search(0, 2), search(2, 3)
	child := s.Model.Script(hosttest.Do(own), hosttest.Do(again))
	s.Turn(hosttest.Do(&hosttest.Call{Tool: "delegate", Args: map[string]any{"input": child.Prompt}}))
	s.Await(child)
	if !strings.Contains(s.Result(own), middleOf(0)) {
		s.T.Errorf("a sub-agent was referred to its parent's text: %s", s.Result(own))
	}
	s.markerIn(again)
	s.search(1, 2)
	s.wantOnce(0, 1, 2)
	if s.app.HandOff == "" {
		return
	}
	s.Turn(hosttest.Do(&hosttest.Call{Tool: s.app.HandOff, Args: map[string]any{}}), hosttest.Do(search(2, 4)))
	s.wantOnce(0, 1, 2, 4)
	if tools := s.latest().Tools; slices.Contains(tools, s.app.HandOff) || !slices.Contains(tools, marker.ExpandTool) {
		s.T.Errorf("the agent that took over has the tools %q", tools)
	}
}

func redactionAndBudgets(s *story) {
	s.Configure(s.T, "[redact]\nenabled = true\npatterns = ['Rule7x6']\n")
	if result := s.Result(s.search(7)); strings.Contains(result, middleOf(7)) || !marker.HoldsPlaceholder(result) {
		s.T.Errorf("the result is not redacted: %s", result)
	}
	wantRefused := func(want string) {
		s.T.Helper()
		before := len(s.Requests())
		s.Say(s.T, "One more.")
		if got := s.app.latest.Refusal; !strings.Contains(got, want) || len(s.Requests()) > before {
			s.T.Errorf("the refusal is %q, and the model got %d requests", got, len(s.Requests())-before)
		}
	}
	mend := s.Break(s.T)
	wantRefused("redaction is on")
	mend()
	s.Configure(s.T, "[budget]\nsession_tokens = 1\naction = 'refuse'\n")
	wantRefused("ibid refused this prompt")
}
