//go:build unix

package hosttest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/dedup"
)

// turnTime only keeps a broken run from hanging.
const turnTime = 3 * time.Minute

// Scene is one conversation under test. When the test ends, every marker that the
// model got is audited, and every change to what it was sent. A host's own tests use it too.
type Scene struct {
	*World
	Driver
	Session
	T *testing.T
	// AllowOrphans lets a request hold a marker without its text.
	AllowOrphans bool

	dir string
	// first is the index of the conversation's first request.
	first int
}

// NewScene opens a conversation.
func NewScene(t *testing.T, w *World, driver Driver, options Options) *Scene {
	t.Helper()
	dir, err := os.MkdirTemp(w.Workspace, "s")
	if err != nil {
		t.Fatal(err)
	}
	s := &Scene{World: w, Driver: driver, T: t, dir: dir, first: len(w.Model.Requests())}
	t.Cleanup(s.audit)
	s.Session = driver.Open(t, options)
	return s
}

// File is a file in the workspace whose lines occur nowhere else.
type File struct {
	Path  string
	Lines []string
}

// Text is the file's content.
func (f File) Text() string { return strings.Join(f.Lines, "\n") + "\n" }

// File writes a file of so many lines, about 60 bytes each.
func (s *Scene) File(name string, lines int) File {
	words := strings.Fields("amber brook cedar delta ember fjord grove heath " +
		"inlet jetty knoll ledge marsh north oasis plain")
	random := rand.New(rand.NewPCG(xxhash.Sum64String(s.T.Name()), xxhash.Sum64String(name)))
	f := File{Path: filepath.Join(s.dir, name)}
	for i := range lines {
		// With a colon in every line, numbers in the form "1: " would look like a column of a table.
		line := fmt.Sprintf("entry %d of %s,", i+1, name)
		for range 7 {
			line += " " + words[random.IntN(len(words))]
		}
		f.Lines = append(f.Lines, line)
	}
	s.Save(f)
	return f
}

// Save writes the file again. That also defeats a host's own check for an unchanged file.
func (s *Scene) Save(f File) {
	if err := os.WriteFile(f.Path, []byte(f.Text()), 0o600); err != nil {
		s.T.Error(err)
	}
}

// Cat prints the file through the shell. Each variant is another command, so
// that it does not count as asking again.
func (s *Scene) Cat(f File, variant int) *Call {
	return new(s.Shell(fmt.Sprintf("head -n %d %s", len(f.Lines)+variant, f.Path)))
}

// Turn sends a prompt and waits until the model has taken these steps.
func (s *Scene) Turn(steps ...Step) {
	s.T.Helper()
	script := s.Model.Script(steps...)
	s.Say(s.T, script.Prompt)
	s.Await(script)
}

// Await returns once the model has finished a script.
func (s *Scene) Await(script *Script) {
	s.T.Helper()
	select {
	case <-script.Done:
	case <-time.After(turnTime):
		s.T.Fatalf("the model did not get through %q", script.Prompt)
	}
}

// After is a step that runs action first.
func After(action func(), step Step) Step {
	return func(r *Request) Answer {
		action()
		return step(r)
	}
}

// Requests returns this conversation's requests.
func (s *Scene) Requests() []*Request { return s.Model.Requests()[s.first:] }

// Result is a call's result as the model first got it.
func (s *Scene) Result(call *Call) string {
	s.T.Helper()
	item, ok := s.Model.Result(call)
	if !ok {
		s.T.Errorf("the model got no result for %s %v", call.Tool, call.Args)
	}
	return item.Text
}

// WantWhole checks that the model got every line of f, and no marker.
func (s *Scene) WantWhole(call *Call, f File) {
	s.T.Helper()
	if text := s.Result(call); len(dedup.MarkerIDs(text)) > 0 || linesIn(text, f) < len(f.Lines) {
		s.T.Errorf("%s %v has %d of %d lines, want all:\n%.1500s", call.Tool, call.Args, linesIn(text, f), len(f.Lines), text)
	}
}

// WantFolded checks that a marker took the place of most of f.
func (s *Scene) WantFolded(call *Call, f File) {
	s.T.Helper()
	if text := s.Result(call); len(dedup.MarkerIDs(text)) == 0 || linesIn(text, f) > len(f.Lines)/4 {
		s.T.Errorf("%s %v has %d of %d lines, want them folded:\n%.1500s",
			call.Tool, call.Args, linesIn(text, f), len(f.Lines), text)
	}
}

// WantGone checks that the host has really dropped f by the time of call's result.
func (s *Scene) WantGone(call *Call, f File) {
	s.T.Helper()
	for _, request := range s.Requests() {
		if result, ok := request.Result(call); ok {
			for _, item := range request.Items {
				if item != result && linesIn(item.Text, f) > len(f.Lines)/2 {
					s.T.Errorf("the host still has %s, so this proves nothing", f.Path)
				}
			}
			return
		}
	}
}

func linesIn(text string, f File) (count int) {
	for _, line := range f.Lines {
		if strings.Contains(text, line) {
			count++
		}
	}
	return count
}
