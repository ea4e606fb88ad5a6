package recording_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

// corpusDifferences explains, by format, why the readers and the event files disagree.
var corpusDifferences = map[string]struct {
	// leftOut is how many results in the event files no model was given by a tool of that session.
	leftOut int
	// unconverted is how many sessions with results have no event file.
	unconverted int
}{
	// One rollout is a fork, and begins with 191 results copied from its parent.
	"codex": {leftOut: 191},
	// 13 runs end with their submitted patch, and 7 replies got a complaint about their form.
	"swe-agent": {leftOut: 13 + 7},
	// The event files are a sample: 8 of 10 rollouts, and 25 of 200 tau-bench runs, 18 of which have no result.
	"hermes": {unconverted: 10 - 8},
	"openai": {unconverted: 200 - 25 - 18},
}

// resultsBySession lists the text of each result in files.
func resultsBySession(t *testing.T, files []string) (sessions [][]string) {
	t.Helper()
	for _, path := range files {
		session := ""
		for _, e := range wellFormed(t, open(t, path), func(err error) { t.Errorf("%s: %v", path, err) }) {
			if e.Kind != event.Result {
				continue
			}
			if e.Session != session {
				session, sessions = e.Session, append(sessions, nil)
			}
			// The event files spell out as JSON a block that is no text.
			if strings.HasPrefix(e.Text, `{"type": "tool_reference"`) || strings.HasPrefix(e.Text, "[tool_reference]") {
				e.Text = "[tool_reference]"
			}
			sessions[len(sessions)-1] = append(sessions[len(sessions)-1], e.Text)
		}
	}
	return sessions
}

// TestCorpus compares the readers with event files that another program made of
// the same recordings. IBID_CORPUS names a folder with native/FORMAT/ and events/FORMAT__*.
func TestCorpus(t *testing.T) {
	corpus := os.Getenv("IBID_CORPUS")
	if corpus == "" {
		t.Skip("IBID_CORPUS is not set")
	}
	folders, err := filepath.Glob(filepath.Join(corpus, "native", "*"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("no recordings in %s: %v", corpus, err)
	}
	for _, folder := range folders {
		name := filepath.Base(folder)
		t.Run(name, func(t *testing.T) {
			files, err := recording.Find([]string{folder})
			if err != nil {
				t.Fatal(err)
			}
			eventFiles, _ := filepath.Glob(filepath.Join(corpus, "events", name+"__*"))
			// ClawArena's sessions have no native file.
			eventFiles = slices.DeleteFunc(eventFiles, func(file string) bool { return strings.Contains(filepath.Base(file), "ClawArena") })
			read, converted, known := resultsBySession(t, files), resultsBySession(t, eventFiles), corpusDifferences[name]
			all, sessions := len(slices.Concat(read...)), len(read)
			if known.unconverted > 0 {
				// Two trials of a task can have the same results, so each event file is matched once.
				unmatched := slices.Clone(converted)
				read = slices.DeleteFunc(read, func(texts []string) bool {
					at := slices.IndexFunc(unmatched, func(other []string) bool { return slices.Equal(texts, other) })
					if at >= 0 {
						unmatched[at] = nil
					}
					return at < 0
				})
			}
			got, want := slices.Concat(read...), slices.Concat(converted...)
			t.Logf("%d files, %d results; %d in converted sessions, whose event files have %d", len(files), all, len(got), len(want))
			if len(got) == 0 || len(got) != len(want)-known.leftOut || sessions-len(read) != known.unconverted {
				t.Errorf("%d results for %d, and %d sessions without an event file; want %+v", len(got), len(want), sessions-len(read), known)
			}
			times := map[string]int{}
			for _, text := range want {
				times[text]++
			}
			for _, text := range got {
				if times[text]--; times[text] < 0 {
					t.Errorf("the event files have this result less often: %.80q", text)
				}
			}
		})
	}
}

// TestRealStores reads the stores in the folder IBID_STORES, which the hosts
// wrote and closed with no call id used twice. Each id must give one result.
func TestRealStores(t *testing.T) {
	folder := os.Getenv("IBID_STORES")
	if folder == "" {
		t.Skip("IBID_STORES is not set")
	}
	files, err := recording.Find([]string{folder})
	if err != nil {
		t.Fatal(err)
	}
	stores := 0
	for _, path := range files {
		query, isStore := map[string]string{
			"state.db":              `SELECT json_object('role', 'toolResult', 'toolCallId', tool_call_id), NULL FROM messages WHERE role = 'tool'`,
			"openclaw-agent.sqlite": `SELECT event_json, event_zstd FROM transcript_events`,
		}[filepath.Base(path)]
		if !isStore {
			continue
		}
		stores++
		var got []string
		for _, e := range wellFormed(t, open(t, path), func(err error) { t.Error(err) }) {
			if e.Kind == event.Result && e.Args != nil {
				got = append(got, e.CallID)
			}
		}
		slices.Sort(got)
		want := storedCallIDs(t, path, query)
		t.Logf("%s: %d results", filepath.Base(path), len(got))
		if len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	if stores == 0 {
		t.Errorf("no store in %s", folder)
	}
}

func storedCallIDs(t *testing.T, path, query string) (ids []string) {
	t.Helper()
	result := regexp.MustCompile(`"role":"toolResult","toolCallId":"([^"]+)"`)
	rows, err := create(t, write(t, t.TempDir(), "copy", content(t, path)), "").Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	unzstd, _ := zstd.NewReader(nil)
	defer unzstd.Close()
	for rows.Next() {
		var text, packed []byte
		if err = rows.Scan(&text, &packed); err == nil {
			text, err = unzstd.DecodeAll(packed, text)
		}
		if err != nil {
			t.Fatal(err)
		}
		if found := result.FindSubmatch(text); found != nil && !strings.Contains(string(text), `"excludeFromContext":true`) {
			ids = append(ids, string(found[1]))
		}
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
