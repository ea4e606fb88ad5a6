//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWritePrivatelyReplacesAFileOnlyWithAWholePrivateOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o644), os.Chmod(path, 0o644)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		failure error
		text    string
		mode    os.FileMode
	}{{io.ErrShortWrite, "old", 0o644}, {nil, "new", 0o600}} {
		err := writePrivately(path, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, step.failure)
		})
		if !errors.Is(err, step.failure) {
			t.Fatalf("got %v, want %v", err, step.failure)
		}
		text, _ := os.ReadFile(path)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if string(text) != step.text || info.Mode().Perm() != step.mode {
			t.Errorf("got %q in mode %v, want %q in mode %v", text, info.Mode(), step.text, step.mode)
		}
	}
}
