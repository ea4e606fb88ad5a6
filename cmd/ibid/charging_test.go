//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/ibid/ibid/internal/report"
)

func (s shell) report() report.Report {
	s.t.Helper()
	return decode[report.Report](s.t, s.ok("", "report", "--json"))
}

func TestOnlyWhatAModelGetsBackIsCharged(t *testing.T) {
	s := newShell(t)
	id := s.fold("s")
	before := s.report()
	for range 4 {
		s.ok("", "expand", id)
	}
	if after := s.report(); after.Totals != before.Totals {
		t.Fatalf("a person's looks took %+v to %+v", before.Totals, after.Totals)
	}

	result := func(call, tool, args, text string) int64 {
		line := fmt.Sprintf(`{"session":"s","call_id":%q,"tool":%q,"args":%s,"text":%s}`, call, tool, args, quoted(text))
		return int64(s.transform(line, 1)[0].TokensOut)
	}
	tokens := result("c", "Bash", `{"command":"ibid expand `+id+`"}`, s.ok("", "expand", id))
	tokens += result("d", "ibid_expand", `{"id":"`+id+`"}`, s.expandOverMCP(id))
	if got := s.report(); got.Expansions != 2 || got.ExpansionTokens != tokens {
		t.Errorf("%d expansions of %d tokens, want 2 of %d", got.Expansions, got.ExpansionTokens, tokens)
	}
	if !s.transform(readOf("e", listing(40)), 1)[0].folded() {
		t.Error("two expansions and four looks switched folding off")
	}
}

func TestDoctorLeavesNoTrace(t *testing.T) {
	s := newShell(t)
	s.ok("", "install", "claude-code")
	wantAll(t, s.with("PATH=/usr/bin:/bin").ok("", "doctor"), "a repeat was folded", "the installed hook folded")
	if spent := s.report().Today.Used; spent != 0 {
		t.Errorf("it spent %d tokens of the day's budget", spent)
	}
	if got := decode[struct{ Sessions, Markers int }](t, s.ok("", "status", "--json")); got.Sessions+got.Markers != 0 {
		t.Errorf("status counts %+v", got)
	}
}
