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

// checkTable keeps the docs' table true: a cell starts with "yes" exactly if the
// scenario runs. A host's test runs in its plugin's folder.
func checkTable(t *testing.T, traits Traits) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "hosts.md"))
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string][]string{}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		if strings.HasPrefix(line, "| ") {
			rows[cells[0]] = cells
		}
	}
	column := slices.Index(rows["Scenario"], traits.Name)
	if column < 0 {
		t.Fatalf("docs/hosts.md has no column %q", traits.Name)
	}
	for _, s := range scenarios {
		_, impossible := traits.Impossible[s.name]
		if row := rows[s.name]; len(row) <= column || strings.HasPrefix(row[column], "yes") == impossible {
			t.Errorf("docs/hosts.md is wrong about %q: %q", s.name, row)
		}
	}
}
