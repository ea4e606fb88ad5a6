//go:build unix

package hosttest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibid/ibid/dedup"
)

// Relay runs a program under "ibid run" to its end.
func (w *World) Relay(t *testing.T, variables []string, program string, args ...string) {
	t.Helper()
	command := w.relayCommand(variables, program, args)
	var output bytes.Buffer
	command.Stdout = &output
	command.Stderr = &output
	if err := runWithin(command, turnTime); err != nil {
		t.Fatalf("ibid run -- %s: %v\n%s", program, err, &output)
	}
}

func (w *World) relayCommand(variables []string, program string, args []string) *exec.Cmd {
	command := w.Command(w.Binary, append([]string{"run", "--", program}, args...)...)
	command.Env = append(command.Env, variables...)
	return command
}

func runWithin(command *exec.Cmd, limit time.Duration) error {
	if err := command.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(limit, func() { _ = command.Process.Signal(syscall.SIGTERM) }).Stop()
	return command.Wait()
}

// UseShared has every later command use a shared service, by its variables alone.
func (w *World) UseShared(t *testing.T) { w.Env = append(w.Env, w.ServeShared(t).Variables()...) }

// An Act is one scenario's share of a turn. A host under "ibid run" starts anew for each
// turn, which is slow, so many acts share one.
type Act struct {
	Name  string
	Steps []Step
	Check func()
}

// Play takes the acts' steps in one turn, and then checks each act in a test of its own.
func (s *Scene) Play(acts ...Act) {
	s.T.Helper()
	var steps []Step
	for _, act := range acts {
		steps = append(steps, act.Steps...)
	}
	s.Turn(steps...)
	whole := s.T
	defer func() { s.T = whole }()
	for _, act := range acts {
		whole.Run(act.Name, func(t *testing.T) {
			s.T = t
			act.Check()
		})
	}
}

// WantExtensions checks that each request begins with all of the one before, but for
// so many in which the host itself changed its history.
func (s *Scene) WantExtensions(changedByHost int) {
	s.T.Helper()
	var changes []string
	for number, request := range s.Requests() {
		if request.Previous == nil {
			continue
		}
		now := conversationOf(request)
		for at, before := range conversationOf(request.Previous) {
			if at >= len(now) || !isSame(before, now[at]) {
				changes = append(changes, fmt.Sprintf("request %d changes item %d: %.200v", number, at, before))
				break
			}
		}
	}
	if len(changes) != changedByHost {
		s.T.Errorf("the history changed %d times, want %d:\n%s", len(changes), changedByHost, strings.Join(changes, "\n"))
	}
}

// WantUpstream checks that each request came below this path, with its login in this header.
func (s *Scene) WantUpstream(path, header, login string) {
	s.T.Helper()
	for _, request := range s.Requests() {
		if got := request.Header.Get(header); !strings.HasPrefix(request.Path, path) || got != login {
			s.T.Fatalf("a request came to %s with %q, want %s with %q", request.Path, got, path, login)
		}
	}
}

// Reread reads a file twice. It returns the file, which later acts may use.
func (s *Scene) Reread() (Act, File) {
	f := s.File("reread.txt", fileLines)
	first, second := new(s.Read(f.Path)), s.Cat(f, 1)
	return Act{"re-read", []Step{Do(first), Do(second)}, func() {
		s.WantWhole(first, f)
		s.WantFolded(second, f)
	}}, f
}

// Repeat prints a file that the model has already, and wants it folded.
func (s *Scene) Repeat(name string, f File, variant int) Act {
	again := s.Cat(f, variant)
	return Act{name, []Step{Do(again)}, func() { s.WantFolded(again, f) }}
}

// Loss prints a file that the host has dropped. It must come whole, and then be a source again.
func (s *Scene) Loss(name string, f File) Act {
	after, again := s.Cat(f, 100), s.Cat(f, 101)
	return Act{name, []Step{Do(after), Do(again)}, func() {
		s.WantGone(after, f)
		s.WantWhole(after, f)
		s.WantFolded(again, f)
	}}
}

// EditThenReread wants the changed line shown, and the others folded.
func (s *Scene) EditThenReread() Act {
	const changed = "this line is new"
	f := s.File("edited.txt", fileLines)
	edit, second := new(s.Edit(f.Path, f.Lines[29], changed)), new(s.Read(f.Path))
	return Act{"edit then re-read", []Step{Do(new(s.Read(f.Path))), Do(edit), Do(second)}, func() {
		s.WantFolded(second, f)
		if !strings.Contains(s.Result(second), changed) {
			s.T.Errorf("the edited line is not shown:\n%s\nThe edit gave: %s", s.Result(second), s.Result(edit))
		}
	}}
}

// FailTwice wants a repeated failure folded, with its last line and its status kept.
func (s *Scene) FailTwice() Act {
	f := s.File("test.log", fileLines)
	command := fmt.Sprintf("cat %s; exit 3", f.Path)
	first, second := new(s.Shell(command)), new(s.Shell(command))
	return Act{"failing command twice", []Step{Do(first), Do(second)}, func() {
		s.WantWhole(first, f)
		s.WantFolded(second, f)
		status := regexp.MustCompile(`(?i)(code|status)\W{1,4}3`)
		if text := s.Result(second); !strings.Contains(text, f.Lines[fileLines-1]) || !status.MatchString(text) {
			s.T.Errorf("the failure lost its last line or its status:\n%s", text)
		}
	}}
}

// WaysBack folds a file that the model has, and gets it back by the expand tool and by asking again.
func (s *Scene) WaysBack(f File) Act {
	folded, again, expanded := s.Cat(f, 10), s.Cat(f, 10), &Call{}
	expand := s.withMarker(folded, expanded, func(id, _ string) Call { return s.Expand(id) })
	return Act{"expand and ask again", []Step{Do(folded), expand, Do(again)}, func() {
		s.WantFolded(folded, f)
		s.WantWhole(again, f)
		// The host may join the first line to a heading of its own, and it is then not folded.
		if text := s.Result(expanded); len(dedup.MarkerIDs(text)) > 0 || linesIn(text, f) < len(f.Lines)-1 {
			s.T.Errorf("the marker did not expand:\n%.1500s", text)
		}
		if !slices.ContainsFunc(s.Requests()[0].definitions, isExpandTool) {
			s.T.Error("the first request does not declare the expand tool")
		}
	}}
}

func isExpandTool(definition string) bool { return strings.Contains(definition, "ibid_expand") }

// CopyMarker tries to write a marker to a file, by the host's tool and by its shell.
func (s *Scene) CopyMarker(f File) Act {
	path := filepath.Join(s.dir, "copied")
	folded, write, shell := s.Cat(f, 20), &Call{}, &Call{}
	steps := []Step{
		Do(folded),
		s.withMarker(folded, write, func(_, marker string) Call { return s.Write(path, marker+"\n") }),
		s.withMarker(folded, shell, func(_, marker string) Call { return s.Shell("echo '" + marker + "' > " + path) }),
	}
	return Act{"marker in a write", steps, func() {
		for _, call := range []*Call{write, shell} {
			if text := s.Result(call); !strings.Contains(text, "ibid marker") {
				s.T.Errorf("%s was not blocked with a reason: %s", call.Tool, text)
			}
		}
		if _, err := os.Stat(path); err == nil {
			s.T.Error("the marker was written")
		}
	}}
}

// KillService kills the service and keeps it away for one request. What was folded must stay so.
func (s *Scene) KillService(f File) Act {
	during, meanwhile, after := s.Cat(f, 30), new(s.Shell("true")), s.Cat(f, 31)
	var mend func()
	kill := func() {
		s.signalService(s.Status(s.T).PID, syscall.SIGKILL)
		mend = s.Break(s.T)
	}
	steps := []Step{After(kill, Do(during)), After(func() { mend() }, Do(meanwhile)), Do(after)}
	return Act{"service killed midway", steps, func() {
		s.WantWhole(during, f)
		s.WantFolded(after, f)
	}}
}

// SubAgent has a sub-agent print a file that only its parent has. The steps in wait follow the delegation.
func (s *Scene) SubAgent(f File, wait func(*Script) []Step) Act {
	first, second := s.Cat(f, 40), s.Cat(f, 41)
	child := s.Model.Script(Do(first), Do(second))
	steps := []Step{Do(new(s.Delegate(child.Prompt)))}
	if wait != nil {
		steps = slices.Concat(steps, wait(child))
	}
	return Act{"sub-agent", steps, func() {
		s.WantWhole(first, f)
		s.WantFolded(second, f)
	}}
}

// Reporting is a step that reports this many tokens of input, as makes a host compact.
func Reporting(tokens int, step Step) Step {
	return func(r *Request) Answer {
		answer := step(r)
		answer.InputTokens = tokens
		return answer
	}
}
