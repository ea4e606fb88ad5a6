package main

import (
	"slices"
	"testing"

	"github.com/ibid/ibid/internal/report"
)

func TestForgetTakesTheStartOfAnID(t *testing.T) {
	s, events := newShell(t), ""
	for _, session := range []string{"ab", "abc1", "abc2", "xyz"} {
		events += resultLine(session, "a", quoted("ok"))
	}
	s.transform(events, 4)
	wantLeft := func(want ...string) {
		t.Helper()
		var got []string
		for _, session := range decode[report.Report](t, s.ok("", "report", "--json")).BySession {
			got = append(got, session.ID)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("%q are left, want %q", got, want)
		}
	}
	wantAll(t, s.fails("forget", "xyz", "abc"), "nothing was removed", "2 sessions begin")
	wantAll(t, s.fails("forget", "xyz", "q"), "nothing was removed", "no session")
	wantLeft("ab", "abc1", "abc2", "xyz")
	wantAll(t, s.ok("", "forget", "ab", "x", "xy"), "Removed xyz", "removed: 2")
	wantLeft("abc1", "abc2")
	s.ok("", "forget", "abc1")
	s.fails("forget", "")
	wantLeft("abc2")
}
