package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"testing"

	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/terminal"
)

type totals struct {
	Sessions, Results int
	TokensIn          int `json:"tokens_in"`
	TokensOut         int `json:"tokens_out"`
}

func TestBenchAgreesWithTransform(t *testing.T) {
	s := newShell(t)
	want := totals{Sessions: 1, Results: len(exampleResults(t))}
	for _, a := range s.transform("", want.Results, "--memory", example) {
		want.TokensIn, want.TokensOut = want.TokensIn+a.TokensIn, want.TokensOut+a.TokensOut
	}
	if got := decode[totals](t, s.ok("", "bench", "--json", example)); got != want || got.TokensOut >= got.TokensIn {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBenchTableShowsTheSameFigures(t *testing.T) {
	s := newShell(t)
	want := decode[totals](t, s.run("", "bench", "--json", "../../examples").stdout)
	got := s.run("", "bench", "--full", "../../examples")
	if got.exit != 0 {
		t.Fatalf("%+v", got)
	}
	wantAll(t, got.stdout, "tokens in", "Read", terminal.Number(want.TokensIn), terminal.Number(want.TokensOut),
		fmt.Sprintf("%d of %[1]d replies", want.Results*len(config.Profiles())))
}

func TestBenchReadsGzipAndNamesOtherFiles(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	writeFile(t, dir, "notes.md", "# Notes\n")
	writeFile(t, dir, "package.json", `{"name":"depot"}`)
	wantAll(t, s.fails("bench", dir), "found no recorded session")

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(packer, readFile(t, example)); err != nil || packer.Close() != nil {
		t.Fatal("gzip failed")
	}
	writeFile(t, dir, "session.jsonl.gz", packed.String())
	got := s.run("", "bench", "--json", dir)
	if want := decode[totals](t, s.ok("", "bench", "--json", example)); got.exit != 0 || decode[totals](t, got.stdout) != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantAll(t, got.stderr, "notes.md", "not JSON objects", "package.json", "other JSON")
}

func TestBenchCountsTheRestOfABrokenFileAndFails(t *testing.T) {
	s := newShell(t)
	got := s.run("", "bench", "--json", writeFile(t, t.TempDir(), "a.jsonl", readOf("a", "one")+"{]\n"+readOf("b", "two")))
	if got.exit != 1 || decode[totals](t, got.stdout).Results != 2 {
		t.Errorf("got %+v", got)
	}
	wantAll(t, got.stderr, "a.jsonl", "line 2")
}

func TestBenchTakesNoCopyOfASessionForRepetition(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	writeFile(t, dir, "a.jsonl", readOf("a", listing(40)))
	writeFile(t, dir, "copy.jsonl", readOf("a", listing(40)))
	if got := decode[totals](t, s.ok("", "bench", "--json", dir)); got.Results != 1 || got.TokensOut != got.TokensIn {
		t.Errorf("got %+v", got)
	}
}
