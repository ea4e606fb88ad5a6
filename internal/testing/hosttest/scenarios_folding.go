//go:build unix

package hosttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/dedup"
)

const fileLines = 60

func reread(s *Scene) {
	f := s.File("a.txt", fileLines)
	first, second := new(s.Read(f.Path)), new(s.Read(f.Path))
	before := s.markersCredited()
	s.Turn(Do(first), After(func() { s.Save(f) }, Do(second)))
	s.WantWhole(first, f)
	s.WantFolded(second, f)
	// A host may answer before its last hook has run.
	for deadline := time.Now().Add(turnTime / 6); s.markersCredited() == before; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatal("the report does not count the turn's last result")
		}
	}
}

func (s *Scene) markersCredited() int {
	var report struct{ References int }
	if err := json.Unmarshal([]byte(s.Ibid(s.T, "report", "--json")), &report); err != nil {
		s.T.Fatal(err)
	}
	return report.References
}

func editThenReread(s *Scene) {
	const changed = "this line is new"
	f := s.File("a.txt", fileLines)
	first, second := new(s.Read(f.Path)), new(s.Read(f.Path))
	s.Turn(Do(first), Do(new(s.Edit(f.Path, f.Lines[29], changed))), Do(second))
	s.WantFolded(second, f)
	numberOf := func(text, line string) string {
		return strings.Join(regexp.MustCompile(`(\d*)(?:\t|→|\||  )?`+line).FindStringSubmatch(text), " ")
	}
	before := strings.ReplaceAll(numberOf(s.Result(first), f.Lines[29]), f.Lines[29], changed)
	// The changed line must be visible, even if the edit's answer has it too.
	if after := numberOf(s.Result(second), changed); after != before || after == "" {
		s.T.Errorf("the edited line is %q, want %q:\n%s", after, before, s.Result(second))
	}
}

func ownWrite(s *Scene) {
	f := s.File("a.txt", fileLines)
	f.Path += ".new"
	again := s.Cat(f, 0)
	s.Turn(Do(new(s.Write(f.Path, f.Text()))), Do(again))
	s.WantFolded(again, f)
}

func failingTwice(s *Scene) {
	f := s.File("test.log", fileLines)
	command := fmt.Sprintf("cat %s; exit 3", f.Path)
	first, second := new(s.Shell(command)), new(s.Shell(command))
	s.Turn(Do(first), Do(second))
	s.WantWhole(first, f)
	s.WantFolded(second, f)
	status := regexp.MustCompile(`(?i)(code|status)\W{1,4}3`)
	text := s.Result(second)
	hasStatus := status.MatchString(text) || s.Traits().HidesExitStatus
	if !strings.Contains(text, f.Lines[fileLines-1]) || !hasStatus {
		s.T.Errorf("the failure lost its last line or its status:\n%s", text)
	}
}

func parallelCalls(s *Scene) {
	seen, unseen := s.File("seen.txt", fileLines), s.File("unseen.txt", fileLines)
	repeat, slow, later := s.Cat(seen, 0), new(s.Shell("sleep 0.3; cat "+unseen.Path)), s.Cat(unseen, 2)
	s.Turn(Do(new(s.Read(seen.Path))), Do(slow, repeat, s.Cat(unseen, 1)), Do(later))
	s.WantFolded(repeat, seen)
	s.WantFolded(later, unseen)
}

func subAgent(s *Scene) {
	parents, childs := s.File("parent.txt", fileLines), s.File("child.txt", fileLines)
	childFirst, childSecond := s.Cat(parents, 1), s.Cat(parents, 2)
	child := s.Model.Script(Do(childFirst), Do(childSecond), Do(s.Cat(childs, 0)))
	s.Turn(Do(s.Cat(parents, 0)), Do(new(s.Delegate(child.Prompt))))
	s.Await(child)
	own, other := s.Cat(parents, 3), s.Cat(childs, 1)
	s.Turn(Do(own), Do(other))
	s.WantWhole(childFirst, parents)
	s.WantFolded(childSecond, parents)
	s.WantFolded(own, parents)
	s.WantWhole(other, childs)
}

func oversized(s *Scene) {
	f := s.File("big.txt", 3000)
	const partLines = 30 // small enough that no host cuts it
	middle := File{Lines: f.Lines[1500 : 1500+partLines]}
	first := s.Cat(f, 0)
	part := new(s.Shell(fmt.Sprintf("sed -n 1501,%dp %s", 1500+partLines, f.Path)))
	second := s.Cat(f, 1)
	s.Turn(Do(first), Do(part), Do(second))
	if linesIn(s.Result(first), middle) > 0 {
		s.T.Fatal("the host did not cut the result, so this proves nothing")
	}
	s.WantWhole(part, middle)
	if before, after := len(s.Result(first)), len(s.Result(second)); after > before+before/10 {
		s.T.Errorf("a result that the host cuts grew from %d to %d bytes", before, after)
	}
}

// withMarker is a step that makes a call from the marker in an earlier result.
func (s *Scene) withMarker(folded, into *Call, word func(id, marker string) Call) Step {
	return func(*Request) Answer {
		text := s.Result(folded)
		ids := dedup.MarkerIDs(text)
		if len(ids) == 0 {
			s.T.Errorf("there is no marker in:\n%.500s", text)
			return Answer{Text: "No marker."}
		}
		*into = word(ids[0], "[ibid "+ids[0]+": lines as before]")
		return Answer{Calls: []*Call{into}}
	}
}

func expand(s *Scene) {
	f := s.File("a.txt", fileLines)
	folded, expanded, unknown := s.Cat(f, 1), &Call{}, new(s.Expand("123456789012"))
	expand := func(id, _ string) Call { return s.Expand(id) }
	s.Turn(Do(s.Cat(f, 0)), Do(folded), s.withMarker(folded, expanded, expand), Do(unknown))
	s.WantWhole(expanded, f)
	if text := s.Result(unknown); !strings.Contains(text, "repeat the tool call") {
		s.T.Errorf("an unknown id does not say what to do: %s", text)
	}
	if tools := s.Requests()[len(s.Requests())-1].Tools; len(tools) > 0 && !slices.Contains(tools, expanded.Tool) {
		s.T.Errorf("%s is not among the tools on offer: %v", expanded.Tool, tools)
	}
}

func askAgain(s *Scene) {
	f := s.File("a.txt", fileLines)
	folded, again := s.Cat(f, 1), s.Cat(f, 1)
	s.Turn(Do(s.Cat(f, 0)), Do(folded), Do(again))
	s.WantFolded(folded, f)
	s.WantWhole(again, f)
}

func markerInWrite(s *Scene) {
	f := s.File("a.txt", fileLines)
	path := func(name string) string { return filepath.Join(filepath.Dir(f.Path), name) }
	folded, write, edit, shell := s.Cat(f, 1), &Call{}, &Call{}, &Call{}
	s.Turn(Do(new(s.Read(f.Path))), Do(folded),
		s.withMarker(folded, write, func(_, marker string) Call { return s.Write(path("written"), "top\n"+marker+"\n") }),
		s.withMarker(folded, edit, func(_, marker string) Call { return s.Edit(f.Path, f.Lines[0], marker) }),
		s.withMarker(folded, shell, func(_, marker string) Call {
			return s.Shell("echo '" + marker + "' > " + path("echoed"))
		}),
		Do(new(s.Write(path("quoted"), "[ibid 123456789012: we never issued this]\n"))))
	for _, call := range []*Call{write, edit, shell} {
		if text := s.Result(call); !strings.Contains(text, "ibid marker") {
			s.T.Errorf("%s was not blocked with a reason: %s", call.Tool, text)
		}
	}
	for name, want := range map[string]bool{"written": false, "echoed": false, "quoted": true} {
		if _, err := os.Stat(path(name)); (err == nil) != want {
			s.T.Errorf("the file %q exists: %v, want %v", name, err == nil, want)
		}
	}
	if data, _ := os.ReadFile(f.Path); string(data) != f.Text() {
		s.T.Errorf("the edit ran:\n%.200s", data)
	}
}

func rivalPlugin(rival Rival) func(*Scene) {
	return func(s *Scene) {
		f := s.File("a.txt", fileLines)
		// The shell joins the secret, so that it is in no call's arguments. Its line
		// differs each time, or it could rightly be folded.
		command := "cat " + f.Path + "; echo password rival-secret\"-\"" + string(rival) + " end "
		first, second := new(s.Shell(command+"one")), new(s.Shell(command+"two"))
		s.Turn(Do(first), Do(second), Do(s.Cat(f, 0)))
		for _, call := range []*Call{first, second} {
			if text := s.Result(call); !strings.Contains(text, RivalMask) {
				s.T.Errorf("the other plugin's change was undone:\n%s", text)
			}
		}
		if slices.ContainsFunc(s.Requests(), func(r *Request) bool { return r.Has(rival.Secret()) }) {
			s.T.Error("the model got the secret that the other plugin hides")
		}
	}
}
