package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/testbinary"
)

const example = "../../examples/scripted-session.jsonl"

// shell runs the real program with a home of its own.
type shell struct {
	t    *testing.T
	home string
	// env is added to each command's environment.
	env []string
}

// newShell also makes the test parallel.
func newShell(t *testing.T) shell {
	t.Parallel()
	return shell{t: t, home: testbinary.Home(t)}
}

func (s shell) command(args ...string) *exec.Cmd {
	binary := testbinary.Path(s.t)
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	s.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, args...)
	command.Env = append([]string{"IBID_HOME=" + s.home, "HOME=" + s.home}, s.env...)
	return command
}

type outcome struct {
	stdout, stderr string
	exit           int
}

func (s shell) run(input string, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	command := s.command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// ok returns the output of a run that must succeed without a warning.
func (s shell) ok(input string, args ...string) string {
	s.t.Helper()
	got := s.run(input, args...)
	if got.exit != 0 || got.stderr != "" {
		s.t.Fatalf("ibid %v: exit %d: %s", args, got.exit, got.stderr)
	}
	return got.stdout
}

// fails returns the complaint of a run that must fail.
func (s shell) fails(args ...string) string {
	s.t.Helper()
	got := s.run("", args...)
	if got.exit != 1 || got.stdout != "" {
		s.t.Fatalf("ibid %v: want exit 1 and no output, got %+v", args, got)
	}
	return got.stderr
}

type answer struct {
	CallID    string `json:"call_id"`
	Text      string
	TokensIn  int `json:"tokens_in"`
	TokensOut int `json:"tokens_out"`
	Refs      []struct{ ID, Marker, Text string }
	Filtered  *string
}

func (a answer) folded() bool { return strings.Contains(a.Text, "[ibid ") }

// rebuilt swaps the markers for their texts.
func (a answer) rebuilt() string {
	text := a.Text
	for _, r := range a.Refs {
		text = strings.Replace(text, r.Marker, r.Text, 1)
	}
	return text
}

func (s shell) transform(input string, want int, flags ...string) []answer {
	s.t.Helper()
	return answers(s.t, s.ok(input, append([]string{"transform"}, flags...)...), want)
}

func answers(t *testing.T, output string, want int) (all []answer) {
	t.Helper()
	for line := range strings.Lines(output) {
		all = append(all, decode[answer](t, line))
	}
	if len(all) != want {
		t.Fatalf("got %d lines, want %d: %.300s", len(all), want, output)
	}
	return all
}

type state struct {
	Running      bool
	PID, Chunks  int
	LogicalBytes int `json:"logical_bytes"`
	StoredBytes  int `json:"stored_bytes"`
}

func (s shell) status() state {
	s.t.Helper()
	return decode[state](s.t, s.ok("", "status", "--json"))
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300q", err, text)
	}
	return value
}

// listing is n different lines that no filter has reason to touch.
func listing(n int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, "shelf %d holds %d crates of part %x for the northern depot\n", i, i*37%101, uint32(i)*2654435761)
	}
	return text.String()
}

func quoted(text string) string {
	literal, _ := json.Marshal(text)
	return string(literal)
}

// resultLine is a read of the file id+".txt". Its text is a JSON literal.
func resultLine(session, id, literal string) string {
	return fmt.Sprintf(`{"session":%q,"call_id":%q,"tool":"read","args":{"path":"%[2]s.txt"},"text":%s}`+"\n", session, id, literal)
}

func readOf(id, text string) string { return resultLine("s", id, quoted(text)) }

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// exampleResults returns the texts of the example's results.
func exampleResults(t *testing.T) (texts []string) {
	for line := range strings.Lines(readFile(t, example)) {
		if e := decode[struct{ Kind, Text string }](t, line); e.Kind == "result" {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}
