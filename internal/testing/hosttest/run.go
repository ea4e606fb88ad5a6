//go:build unix

package hosttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type scenario struct {
	name  string
	play  func(*Scene)
	rival Rival
}

var scenarios = []scenario{
	{name: "usage", play: usageReported},
	{name: "re-read", play: reread},
	{name: "edit then re-read", play: editThenReread},
	{name: "own write", play: ownWrite},
	{name: "failing command twice", play: failingTwice},
	{name: "parallel calls", play: parallelCalls},
	{name: "sub-agent", play: subAgent},
	{name: "oversized result", play: oversized},
	{name: "expand", play: expand},
	{name: "ask again", play: askAgain},
	{name: "marker in a write", play: markerInWrite},
	{name: "compaction", play: compaction},
	{name: "rewind or trim", play: rewind},
	{name: "resume", play: resume},
	{name: "retiring", play: (*Scene).Retiring},
	{name: "pause", play: pause},
	{name: "service killed midway", play: serviceKilled},
	{name: "service missing", play: serviceMissing},
	{name: "service hung", play: serviceHung},
	{name: "compaction while the service is down", play: compactionWhileDown},
	{name: "shared service", play: remoteService},
	{name: "second plugin before", play: rivalPlugin(RivalBefore), rival: RivalBefore},
	{name: "second plugin after", play: rivalPlugin(RivalAfter), rival: RivalAfter},
	{name: "input rewritten", play: inputRewritten},
	{name: "tool swapped", play: toolSwapped},
	{name: "prompt rewritten", play: promptRewritten},
	{name: "prompt blocked", play: promptBlocked},
	{name: "result rewritten", play: resultRewritten},
	{name: "result redacted", play: redaction},
	{name: "prompt redacted", play: promptRedacted},
}

// Run plays every scenario that the host allows, one at a time.
func Run(t *testing.T, w *World, driver Driver) {
	traits := driver.Traits()
	for name := range traits.Impossible {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name }) {
			t.Errorf("there is no scenario %q", name)
		}
	}
	t.Run("documented", func(t *testing.T) { checkTable(t, traits) })
	t.Run("budget", func(t *testing.T) { budgetRefuses(NewScene(t, w, driver, Options{Scenario: "usage"})) })
	for _, s := range scenarios {
		if reason, ok := traits.Impossible[s.name]; ok {
			t.Logf("%s: impossible: %s", s.name, reason)
			continue
		}
		t.Run(s.name, func(t *testing.T) { s.play(NewScene(t, w, driver, Options{Scenario: s.name, Rival: s.rival})) })
	}
}

// lacks has, for each scenario that some host makes impossible, what the docs say that it cannot do.
var lacks = map[string]string{
	"retiring":              "Show a plugin the outgoing request",
	"prompt rewritten":      "Replace a prompt",
	"failing command twice": "Replace a failed call's result",
	"tool swapped":          "Change a call's tool",
}

// checkTable keeps the docs' table of exceptions true. A host's test runs in its plugin's folder.
func checkTable(t *testing.T, traits Traits) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "hosts.md"))
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		if len(cells) > 1 && slices.Contains(strings.Split(cells[0], "; "), traits.Name) {
			documented[cells[1]] = true
		}
	}
	for _, s := range scenarios {
		if _, impossible := traits.Impossible[s.name]; documented[lacks[s.name]] != impossible {
			t.Errorf("docs/hosts.md is wrong about %q", s.name)
		}
	}
	if documented["Change a result's status"] == traits.ChangesStatus {
		t.Error("docs/hosts.md is wrong about a result's status")
	}
}
