//go:build unix

package clienttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/text/marker"
)

// retiring lets a long result grow old in short turns, since frameworks bound the steps of one.
func retiring(s *story) {
	const longID, turns = 100, 14
	s.LetRetire()
	long := s.File("long", 1800)
	check(s.T, os.WriteFile(filepath.Join(s.Workspace, "passages", fmt.Sprint(longID)), []byte(long.Text()), 0o600))
	old := s.search(longID)
	for range turns {
		s.Turn()
	}
	item, _ := s.latest().Result(old)
	if !marker.Retires(item.Text) {
		s.T.Fatalf("the result was not retired:\n%.300s", item.Text)
	}
	s.Ibid(s.T, "stop")
	s.Resume(s.T)
	expand := hosttest.Call{Tool: marker.ExpandTool, Args: map[string]any{"id": marker.IDs(item.Text)[0]}}
	s.Turn(hosttest.Do(&expand))
	if text := s.Result(&expand); !strings.Contains(text, long.Lines[900]) {
		s.T.Errorf("the marker expands to:\n%.300s", text)
	}
	s.WantExtensions(1)
}
