//go:build hosts

package strands_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/hosttest"
)

var do = hosttest.Do

func open(t *testing.T, config object) *hosttest.Scene {
	t.Parallel()
	w := hosttest.NewWorld(t)
	return hosttest.NewScene(t, w, driver{w, config}, hosttest.Options{})
}

func lastRequest(s *hosttest.Scene) *hosttest.Request { return s.Requests()[len(s.Requests())-1] }

// repeat reads a new file in one turn, and gets it folded in the next.
func repeat(s *hosttest.Scene) (f hosttest.File, source, folded *hosttest.Call) {
	f = s.File("a.txt", 30)
	source, folded = new(s.Read(f.Path)), s.Cat(f, 0)
	s.Turn(do(source))
	s.Turn(do(folded))
	s.WantFolded(folded, f)
	return f, source, folded
}

// wantRestored checks the last request: the source is gone, and the folded result
// is what the shell tool gave.
func wantRestored(s *hosttest.Scene, f hosttest.File, source, folded *hosttest.Call) {
	s.T.Helper()
	if item, _ := lastRequest(s).Result(source); strings.Contains(item.Text, f.Lines[15]) {
		s.T.Fatal("the source is still there, so this proves nothing")
	}
	want := fmt.Sprintf(`{"output":%q,"error":"","exit_code":0}`, f.Text())
	if item, _ := lastRequest(s).Result(folded); item.Text != want {
		s.T.Errorf("the result is not restored:\n%s", item.Text)
	}
}

// slide fills the default window of 40 messages until the first turn drops out.
func slide(s *hosttest.Scene) {
	for lastRequest(s).Has("script 0.") {
		s.Turn()
	}
}

func TestOrphanAfterTheSlidingWindow(t *testing.T) {
	s := open(t, nil)
	f, source, folded := repeat(s)
	slide(s)
	wantRestored(s, f, source, folded)
	if missed := s.Status(t).Missed; len(missed) > 0 {
		t.Errorf("the service did not name the orphan: %v", missed)
	}
}

func TestOrphanWhileTheServiceIsDown(t *testing.T) {
	s := open(t, nil)
	f, source, folded := repeat(s)
	s.Break(t)
	s.Turn()
	if item, _ := lastRequest(s).Result(folded); len(dedup.MarkerIDs(item.Text)) == 0 {
		t.Error("a marker was undone although nothing was lost")
	}
	slide(s)
	wantRestored(s, f, source, folded)
}

func wantMarker(s *hosttest.Scene, folded *hosttest.Call) {
	s.T.Helper()
	if item, _ := lastRequest(s).Result(folded); len(dedup.MarkerIDs(item.Text)) == 0 {
		s.T.Errorf("the marker is gone:\n%.300s", item.Text)
	}
}

func TestOrphanThatCouldNotBeRestoredStays(t *testing.T) {
	s := open(t, nil)
	s.AllowOrphans = true
	s.Turn()
	_, source, folded := repeat(s)
	s.Resume(t) // so that only the service knows the marker
	mend := s.Break(t)
	s.Turn(overflow)
	if item, _ := lastRequest(s).Result(source); !strings.Contains(item.Text, "<truncated") {
		t.Fatal("the source is still there, so this proves nothing")
	}
	mend()
	s.Resume(t)
	s.Turn()
	wantMarker(s, folded)
	slide(s)
	wantMarker(s, folded)
}

func TestOrphanStaysRestoredWithoutTheService(t *testing.T) {
	s := open(t, nil)
	f, source, folded := repeat(s)
	s.Turn(overflow)
	mend := s.Break(t)
	s.Resume(t)
	s.Turn()
	wantRestored(s, f, source, folded)
	mend()
	s.Resume(t)
	s.Turn()
	wantRestored(s, f, source, folded)
}

func TestAnOutageUndoesNoMarkerThatWasSent(t *testing.T) {
	s := open(t, nil)
	_, _, folded := repeat(s)
	s.Turn(do(s.Cat(s.File("b.txt", 30), 0)))
	s.Break(t)
	s.Session.(*session).run(t, "clearLast", "")
	s.Turn()
	wantMarker(s, folded)
}

func overflow(*hosttest.Request) hosttest.Answer { return hosttest.Answer{Overflow: true} }

func TestOrphanAfterOverflowTruncation(t *testing.T) {
	s := open(t, nil)
	f, source, folded := repeat(s)
	s.Resume(t) // so that only the service knows the marker
	s.Turn(overflow)
	if item, _ := lastRequest(s).Result(source); !strings.Contains(item.Text, "<truncated") {
		t.Errorf("the source was not cut in place:\n%s", item.Text)
	}
	wantRestored(s, f, source, folded)

	// The restored text stays as it is, and is a source.
	again := s.Cat(f, 1)
	s.Turn(do(again))
	s.WantFolded(again, f)
	wantRestored(s, f, source, folded)
}

func TestOrphanUnderTheContextManager(t *testing.T) {
	s := open(t, object{"contextManager": "auto"})
	f := s.File("a.txt", 30)
	source, folded := new(s.Read(f.Path)), s.Cat(f, 0)
	s.Turn(do(source))
	for range 4 {
		s.Turn()
	}
	s.Turn(do(folded))
	s.WantFolded(folded, f)
	s.Turn(overflow)
	wantRestored(s, f, source, folded)
}

func TestOrphanOfAnotherMiddleware(t *testing.T) {
	s := open(t, object{"middleware": "clear"})
	f, source, folded := repeat(s)
	s.Turn(do(new(s.Shell("true"))))
	wantRestored(s, f, source, folded)
}

func TestAnotherMiddlewaresMaskIsNeverUndone(t *testing.T) {
	const secret = "entry 15 of"
	s := open(t, object{"middleware": "mask", "secret": secret})
	f := s.File("a.txt", 30)
	again := s.Cat(f, 1)
	s.Turn(do(s.Cat(f, 0)), do(again))
	s.WantFolded(again, f)

	// This result refers to its own masked lines, so it must keep the marker, and keep it for good.
	other := s.File("b.txt", 30)
	s.AllowOrphans = true
	twice := new(s.Shell("cat " + other.Path + " " + other.Path))
	s.Turn(do(twice), do(new(s.Shell("true"))))
	if item, _ := lastRequest(s).Result(twice); len(dedup.MarkerIDs(item.Text)) == 0 {
		t.Errorf("the marker is gone:\n%s", item.Text)
	}
	if slices.ContainsFunc(s.Requests(), func(r *hosttest.Request) bool { return r.Has(secret) }) {
		t.Error("the model got the masked text")
	}
}

func TestFoldingNeverOutgrowsTheContextManagersPreview(t *testing.T) {
	s := open(t, object{"contextManager": "auto"})
	seen, fresh := s.File("seen.txt", 30), s.File("fresh.txt", 2000)
	both := hosttest.File{Path: seen.Path + ".both", Lines: append(seen.Lines, fresh.Lines...)}
	must(t, os.WriteFile(both.Path, []byte(both.Text()), 0o600))
	large := s.Cat(both, 0)
	s.Turn(do(s.Cat(seen, 0)), do(large))
	// A fold would only let more of the rest into the preview, and save nothing.
	if text := s.Result(large); !strings.HasPrefix(text, "[Truncated") || len(dedup.MarkerIDs(text)) > 0 {
		t.Errorf("want the host's own preview, got:\n%.400s", text)
	}
}

func TestOffloadedTextIsNoSource(t *testing.T) {
	s := open(t, object{"offloader": true})
	f := s.File("big.txt", 500)
	whole, part := s.Cat(f, 0), new(s.Shell("sed -n 301,330p "+f.Path))
	s.Turn(do(whole), do(part))
	if strings.Contains(s.Result(whole), f.Lines[300]) {
		t.Fatal("nothing was offloaded, so this proves nothing")
	}
	s.WantWhole(part, hosttest.File{Lines: f.Lines[300:330]})
}
