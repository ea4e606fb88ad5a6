//go:build unix

package hosttest

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/ibid/ibid/internal/text/marker"
)

const (
	// So many files of so many lines make about 28,000 tokens, and no host cuts one.
	oldFiles, oldLines = 5, 330
	// laterCalls make them old, and let carrying them cost more than a batch.
	laterCalls = 12
)

// LetRetire turns retiring on until the test ends. The model then takes changed results,
// but no thinking that they void.
func (s *Scene) LetRetire() {
	s.Configure(s.T, "retire = true\n")
	s.Model.letRetire(s.T)
}

// Retiring wants one batch, as the second turn begins, and every other request to extend the one before. The
// model gets retired results back, also after the host and the service have restarted. It needs a new scene.
func (s *Scene) Retiring() {
	s.T.Helper()
	s.LetRetire()
	var files []File
	var reads []*Call
	for i := range oldFiles {
		files = append(files, s.File(fmt.Sprintf("old%d.txt", i), oldLines))
		reads = append(reads, s.Cat(files[i], 0))
	}
	// Hermes caps the results of one answer.
	steps := []Step{Do(reads[:2]...), Do(reads[2:]...)}
	for i := range laterCalls {
		steps = append(steps, Do(new(s.Shell(fmt.Sprintf("echo step %d", i)))))
	}
	part := File{Path: files[0].Path, Lines: files[0].Lines[:fileLines]}
	young := s.Cat(part, 0)
	s.Turn(append(steps, Do(young))...)
	s.WantFolded(young, part)

	first := len(s.Requests())
	expanded, again := &Call{}, s.Cat(files[1], 0)
	s.Turn(s.expandRetired(reads[2], expanded), Do(again))
	s.wantBatchIn(s.firstTurnFrom(first), files, reads)
	if item, _ := s.firstTurnFrom(first).Result(young); linesIn(item.Text, part) < len(part.Lines) {
		s.T.Errorf("a marker lost its source, and did not get its text back:\n%.500s", item.Text)
	}
	s.WantWhole(expanded, files[2])
	s.WantWhole(again, files[1])

	s.Ibid(s.T, "stop")
	s.Resume(s.T)
	var mend func()
	kill := func() {
		s.signalService(s.Status(s.T).PID, syscall.SIGKILL)
		mend = s.Break(s.T)
	}
	later := &Call{}
	during, after := Do(new(s.Shell("true"))), Do(new(s.Shell("echo mended")))
	s.Turn(s.expandRetired(reads[3], later), After(kill, during), After(func() { mend() }, after))
	s.WantWhole(later, files[3])
	s.WantExtensions(1)
}

// expandRetired is a step that fills in call, to expand what stands for an earlier one's result.
func (s *Scene) expandRetired(retired, call *Call) Step {
	return func(r *Request) Answer {
		item, _ := r.Result(retired)
		id := "none"
		if ids := marker.IDs(item.Text); len(ids) > 0 {
			id = ids[0]
		}
		*call = s.Expand(id)
		return Answer{Calls: []*Call{call}}
	}
}

// firstTurnFrom passes over the host's side requests.
func (s *Scene) firstTurnFrom(at int) *Request {
	for s.Requests()[at].Side {
		at++
	}
	return s.Requests()[at]
}

func (s *Scene) wantBatchIn(request *Request, files []File, reads []*Call) {
	s.T.Helper()
	for i, read := range reads {
		s.WantWhole(read, files[i])
		item, _ := request.Result(read)
		if !marker.Retires(item.Text) || !strings.Contains(item.Text, " tokens") || linesIn(item.Text, files[i]) > 1 {
			s.T.Errorf("%s was not retired as the turn began:\n%.500s", files[i].Path, item.Text)
		}
	}
	// The first answer came before any result, so its thinking still holds. Other vendors' is bound to nothing.
	want := len(request.Previous.Signatures)
	switch {
	case want == 0:
	case request.isAnthropic():
		want = 1
	default:
		want++
	}
	if len(request.Signatures) != want {
		s.T.Errorf("%d blocks of thinking remain, want %d", len(request.Signatures), want)
	}
}
