package main

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	s, text := newShell(t), listing(40)
	refs := s.transform(readOf("a", text)+readOf("b", text), 2, "--refs")[1].Refs
	if len(refs) != 1 {
		t.Fatalf("got %+v", refs)
	}
	id, lines := refs[0].ID, strings.SplitAfter(text, "\n")
	for want, args := range map[string][]string{
		text:                  {id},
		lines[2] + lines[3]:   {id, "--lines", "3-4"},
		lines[38] + lines[39]: {id, "--lines", "39-"},
		lines[0]:              {refs[0].Marker, "--lines", "1"},
		"17:" + lines[16]:     {id, "--pattern", "^shelf 17 "},
	} {
		if got := s.ok("", append([]string{"expand"}, args...)...); got != want {
			t.Errorf("expand %v: got %q, want %q", args, got, want)
		}
	}
	wantAll(t, s.fails("expand", "000000000000"), "unknown id", "000000000000", "repeat the tool call")
	wantAll(t, s.fails("expand", id, "--lines", "50-60"), "1-40")
	wantAll(t, s.fails("expand", id, "--lines", "x"), "not a line number")
	wantAll(t, s.fails("expand", id, "--pattern", "("), "not a regular expression")
}

func TestANewServiceKnowsWhatWasSeen(t *testing.T) {
	s, text := newShell(t), listing(40)
	s.transform(readOf("a", text), 1)
	first := s.status()
	wantAll(t, s.ok("", "stop"), "has stopped")
	atRest := first
	atRest.Running, atRest.PID = false, 0
	if got := s.status(); got != atRest || got.Chunks == 0 {
		t.Errorf("stopped: %+v; running: %+v", got, first)
	}

	refs := s.transform(readOf("b", text), 1, "--refs")[0].Refs
	if second := s.status(); len(refs) != 1 || !second.Running || second.PID == first.PID {
		t.Fatalf("%d references from %+v, after %+v", len(refs), second, first)
	}
	s.ok("", "stop")
	if got := s.ok("", "expand", refs[0].ID); got != text {
		t.Errorf("expanded to %q", got)
	}
}

func TestStatusAndStopStartNothing(t *testing.T) {
	s := newShell(t)
	wantAll(t, s.ok("", "status"), "not running", s.home)
	wantAll(t, s.ok("", "stop"), "not running")
	fields := decode[map[string]any](t, s.ok("", "status", "--json"))
	for _, name := range []string{"pid", "chunks", "logical_bytes", "stored_bytes"} {
		if fields[name] != 0.0 {
			t.Errorf("%s is %v", name, fields[name])
		}
	}
	if files, _ := os.ReadDir(s.home); len(files) > 0 {
		t.Errorf("they left %v", files)
	}
}

func TestASecondServiceIsRefused(t *testing.T) {
	s := newShell(t)
	s.transform(readOf("a", "ok"), 1)
	before := s.status()
	wantAll(t, s.fails("serve"), "already running")
	if after := s.status(); after != before {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestAResultIsStoredOnce(t *testing.T) {
	const sessions = 100
	s, text := newShell(t), listing(16_000)
	if len(text) < 1_000_000 {
		t.Fatalf("the text has only %d bytes", len(text))
	}
	literal := quoted(text)
	s.transform(resultLine("0", "a", literal), 1)
	once := s.status()

	var input strings.Builder
	for i := 1; i < sessions; i++ {
		input.WriteString(resultLine(strconv.Itoa(i), "a", literal))
	}
	if output := s.ok(input.String(), "transform"); strings.Contains(output, "[ibid ") {
		t.Error("one session was referred to another")
	}
	all := s.status()
	if once.Chunks == 0 || all.Chunks != once.Chunks || all.StoredBytes != once.StoredBytes || all.LogicalBytes < sessions*len(text) {
		t.Errorf("one session: %+v; all: %+v", once, all)
	}

	s.transform(resultLine("edited", "a", quoted(strings.Replace(text, "shelf 8000 holds", "shelf 8000 no longer holds", 1))), 1)
	if added := s.status().Chunks - all.Chunks; added < 1 || added > 3 {
		t.Errorf("an edit of one line added %d chunks", added)
	}
}
