package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/terminal"
)

func TestReportAgreesWithTransformAndBench(t *testing.T) {
	s := newShell(t)
	wantAll(t, s.ok("", "report"), "No session")
	delivered := 0
	for _, a := range s.transform("", len(exampleResults(t)), "--session", "demo", example) {
		delivered += a.TokensOut
	}
	live, replayed := decode[report.Report](t, s.ok("", "report", "--json")), decode[report.Report](t, s.ok("", "bench", "--json", example))
	if live.Totals != replayed.Totals || live.TokensOut != int64(delivered) || live.NetSaved <= 0 {
		t.Errorf("transform delivered %d\nreport %+v\nbench  %+v", delivered, live.Totals, replayed.Totals)
	}
	wantAll(t, s.ok("", "report", "de", "--full"), "lock-check", "dedup", "By day", "new text today", "upper bound", terminal.Number(delivered))
	wantAll(t, s.ok("", "report", "de", "--line"), "saved "+report.Short(live.NetSaved), "today "+report.Short(live.Today.Used))
	wantAll(t, s.fails("report", "other"), `no session begins with "other"`)

	prices := []string{"--json", "--price-input=1", "--price-cache-read=1", "--price-cache-write=1", "--price-output=0"}
	for _, command := range [][]string{{"report"}, {"bench", example}} {
		f := decode[report.Report](t, s.ok("", append(command, prices...)...)).Figures
		if gap := f.Cost.Saved - f.Input.Saved; gap*gap > 1e-18 {
			t.Errorf("%s: at one price, cost and input differ: %+v", command[0], f)
		}
	}
}

func TestReportKeepsNamesAsText(t *testing.T) {
	s := newShell(t)
	s.transform(`{"session":"=1+1","tool":"@SUM(A1);-2\u001b[2J","text":"x"}`+"\n", 1)
	wantAll(t, s.ok("", "report", "--full"), `-2\u001b[2J`)
	rows, err := csv.NewReader(strings.NewReader(s.ok("", "report", "--csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{}
	for _, row := range rows {
		names[row[0]] = row[1]
	}
	if names["session"] != "'=1+1" || !strings.HasPrefix(names["tool"], "'@SUM(A1);'-2") || strings.Contains(names["tool"], "\x1b") {
		t.Errorf("got %q", names)
	}
}

func TestAPageIsPrivateAndReplacesNoOtherFile(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	s.transform("", len(exampleResults(t)), example)
	recording := writeFile(t, dir, "session.jsonl", "precious")
	for _, command := range [][]string{{"report"}, {"bench", example}} {
		page := writeFile(t, dir, "page.html", "old")
		if err := os.Chmod(page, 0o644); err != nil {
			t.Fatal(err)
		}
		s.ok("", append(command, "--html", page)...)
		wantAll(t, readFile(t, page), "default-src &#39;none&#39;", "of tool output")
		if info, err := os.Stat(page); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", command[0], info, err)
		}
		wantAll(t, s.fails(append(command, "--html", recording)...), "left alone")
		wantAll(t, s.fails(append(command, "--html", filepath.Join(dir, "absent", "a.html"))...), "no such file")
	}
	wantAll(t, readFile(t, recording), "precious")
}

func TestBenchHeedsTheConfigButNotItsCommandBudgetOrPause(t *testing.T) {
	s := newShell(t)
	want, ran := decode[report.Report](t, s.ok("", "bench", "--json", "--profile", "exact", example)), filepath.Join(s.home, "ran")
	s.ok("", "pause")
	writeFile(t, s.home, "config.toml",
		"profile = 'exact'\n[budget]\nsession_tokens = 1\naction = 'annotate'\n[command]\nrun = ['/bin/sh', '-c', ': > "+ran+"']\n")
	got := decode[report.Report](t, s.ok("", "bench", "--json", example))
	if _, err := os.Stat(ran); err == nil || got.Profile != "exact" || got.Totals != want.Totals {
		t.Errorf("the command ran: %t; got %+v, want %+v", err == nil, got.Totals, want.Totals)
	}
}

func TestBenchFindsMine(t *testing.T) {
	s := newShell(t)
	wantAll(t, s.fails("bench", "--mine"), "found no recorded session")
	dir := filepath.Join(s.home, ".claude", "projects", "depot")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, "a.jsonl", readOf("a", "one")+`{"text":"still being writ`)
	got := s.run("", "bench", "--mine", "--json")
	if got.exit != 0 || decode[totals](t, got.stdout).Results != 1 {
		t.Errorf("got %+v", got)
	}
	wantAll(t, got.stderr, "a.jsonl", "line 2")
}
