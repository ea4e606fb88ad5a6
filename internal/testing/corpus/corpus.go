// Package corpus gives tests the recorded sessions that $IBID_CORPUS names.
package corpus

import (
	"iter"
	"os"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/internal/replay/event"
)

// Results yields each tool result with its file's path. With no corpus it skips the test.
func Results(t *testing.T) iter.Seq2[string, event.Event] {
	t.Helper()
	corpus := os.Getenv("IBID_CORPUS")
	if corpus == "" {
		t.Skip("set IBID_CORPUS to a folder whose events/ holds event files")
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "events", "*.jsonl*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no event files in events/: %v", corpus, err)
	}
	return func(yield func(string, event.Event) bool) {
		for _, path := range paths {
			if !yieldResults(t, path, yield) {
				return
			}
		}
	}
}

func yieldResults(t *testing.T, path string, yield func(string, event.Event) bool) bool {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for e, err := range event.Read(file) {
		if err != nil {
			t.Fatal(err)
		}
		if e.Kind == event.Result && !yield(path, e) {
			return false
		}
	}
	return true
}
