package setup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLogsAreFoundThroughLinksThatDoNotLoop(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	projects := filepath.Join(root, "projects")
	if err := errors.Join(os.Mkdir(projects, 0o700), os.WriteFile(filepath.Join(elsewhere, "s.jsonl"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		filepath.Join(projects, "shop"): elsewhere, filepath.Join(projects, "dead"): "gone", filepath.Join(elsewhere, "back"): projects,
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	got := LogFolder{Path: root, Pattern: "projects/**/*.jsonl"}.files()
	if !slices.Equal(got, []string{filepath.Join(projects, "shop", "s.jsonl")}) {
		t.Errorf("got %q", got)
	}
}
