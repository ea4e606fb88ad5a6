package setup

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestApplyNamesThePluginOnceAndADryRunEveryFile(t *testing.T) {
	dir := t.TempDir()
	plugin, settings := filepath.Join(dir, "ibid"), filepath.Join(dir, "ibid-settings.json")
	var plan Plan
	for _, path := range []string{filepath.Join(plugin, "js", "a.ts"), filepath.Join(plugin, SettingsName), settings} {
		plan.Write(path, []byte("text"))
	}
	var described, applied strings.Builder
	if err := plan.Describe(&described); err != nil || strings.Count(described.String(), "would write ") != 3 {
		t.Errorf("the dry run said %q, %v", described.String(), err)
	}
	want := "wrote the plugin in " + plugin + "\nwrote " + settings + "\n"
	if err := plan.Apply(&applied); err != nil || applied.String() != want {
		t.Errorf("got %q, %v, want %q", applied.String(), err, want)
	}
	if pending := plan.Pending(); len(pending) > 0 {
		t.Errorf("not written: %v", pending)
	}
}
