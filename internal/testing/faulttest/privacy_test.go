//go:build faults

package faulttest

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
)

// filesWith lists the files in the home that hold part.
func (r rig) filesWith(part string) (names []string) {
	_ = filepath.WalkDir(string(r.home), func(path string, entry fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); entry.Type().IsRegular() && bytes.Contains(data, []byte(part)) {
			names = append(names, entry.Name())
		}
		return nil
	})
	return names
}

// noise does not compress, so it can be found in the store's file.
func noise() string {
	data := make([]byte, 900)
	_, _ = rand.Read(data)
	return string(bytes.ReplaceAll(data, []byte("\n"), nil))
}

func TestForgetLeavesNoTraceAndLogsHoldNoText(t *testing.T) {
	r := newRig(t)
	c := r.client(client.Options{})
	texts := map[string]string{"first-session": noise(), "second-session": noise()}
	for session, text := range texts {
		for _, tool := range []string{"read", "cat"} {
			c.Context(session, "").TransformToolResult(t.Context(), client.ToolResult{Tool: tool, Arguments: []byte(`{"path":"` + session + `.txt"}`), Text: text})
		}
	}
	traces := func(session string) []string {
		return append(r.filesWith(texts[session][400:500]), r.filesWith(session)...)
	}
	if found := traces("first-session"); len(found) != 2 || found[0] != "ibid.db" || found[1] != "ibid.db" {
		t.Fatalf("the text and its name are in %v, want the store alone", found)
	}
	if r.must("forget", "first-session"); len(traces("first-session")) > 0 || len(traces("second-session")) != 2 {
		t.Errorf("after forgetting one: %v and %v", traces("first-session"), traces("second-session"))
	}
	if r.must("forget", "--all"); len(traces("second-session")) > 0 {
		t.Errorf("after forgetting all: %v", traces("second-session"))
	}
}

func TestAllStateIsPrivate(t *testing.T) {
	parent := newRig(t)
	r := rig{t, home.Dir(parent.home.Path("new"))}
	t.Cleanup(func() { r.must("stop") })
	r.withMarkers(r.client(client.Options{}), 1).compact()
	r.must("pause")
	r.must("forget", "--all")
	seen := 0
	_ = filepath.WalkDir(string(r.home), func(path string, entry fs.DirEntry, _ error) error {
		info, _ := entry.Info()
		if seen++; info.Mode().Perm() != 0o600 && (!entry.IsDir() || info.Mode().Perm() != 0o700) {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil
	})
	if seen < 7 {
		t.Errorf("only %d entries", seen)
	}
}
