package recording_test

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
)

// The schemas have the columns that matter of Hermes 0.18.2 and OpenClaw 2026.9.6.
const (
	hermesSchema = `CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id TEXT, model_config TEXT, started_at REAL);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT,
			tool_name TEXT, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0);`
	hermesRows = `INSERT INTO sessions VALUES ('s', NULL, NULL, 1);
		INSERT INTO messages (session_id, role, content) VALUES ('s', 'tool', 'A');`
	openClawSchema = `CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, created_at INTEGER);
		CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, event_zstd BLOB, PRIMARY KEY (session_id, seq));`
	openClawRows = `INSERT INTO session_windows VALUES ('s', 1);
		INSERT INTO transcript_events VALUES ('s', 0, '{"type":"message","id":"0","message":{"role":"toolResult","content":"r0"}}', NULL);`
)

func create(t testing.TB, path, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	run(t, db, "PRAGMA synchronous = OFF;"+statements)
	return db
}

func run(t testing.TB, db *sql.DB, statement string, args ...any) {
	t.Helper()
	if _, err := db.Exec(statement, args...); err != nil {
		t.Fatal(err)
	}
}

// insertHermes adds a call and its result for each "id=text", and a user's message for anything else.
func insertHermes(t *testing.T, db *sql.DB, session string, active, compacted int, steps ...string) {
	t.Helper()
	const insert = `INSERT INTO messages (session_id, active, compacted, role, content, tool_call_id, tool_calls) VALUES (?, ?, ?, ?, ?, ?, ?)`
	for _, step := range steps {
		id, text, isCall := strings.Cut(step, "=")
		if !isCall {
			run(t, db, insert, session, active, compacted, "user", step, nil, nil)
			continue
		}
		run(t, db, insert, session, active, compacted, "assistant", nil, nil, `[{"id":"`+id+`","function":{"name":"t","arguments":"{}"}}]`)
		run(t, db, insert, session, active, compacted, "tool", text, id, nil)
	}
}

func TestHermesStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	db := create(t, path, hermesSchema+`INSERT INTO sessions VALUES ('branch', 's', '{}', 2), ('s', NULL, NULL, 1), ('sub', 's', '{"_delegate_from":"s"}', 3)`)
	const summary = "[CONTEXT COMPACTION] so far"
	insertHermes(t, db, "s", 0, 1, "go", "a=A", "b=B", "c=C")
	insertHermes(t, db, "s", 0, 1, "go", "a=pruned", summary, "c=C", "d=D")
	insertHermes(t, db, "s", 1, 0, "go", summary+" and on", "d=D", "e=E")
	insertHermes(t, db, "s", 0, 0, "f=F")
	insertHermes(t, db, "s", 1, 0, "g=G", "g=G")
	insertHermes(t, db, "branch", 1, 0, "go", "e=E", "h=\x00json:[{\"type\":\"text\",\"text\":\"H\"}]")
	insertHermes(t, db, "sub", 1, 0, "e=E")
	run(t, db, `INSERT INTO messages (id, session_id, role, tool_calls) VALUES (99, 'sub', 'assistant', '[{')`)
	expectOutline(t, path, `s:A s:B s:C lost s:D lost s:E s:F lost s:G s:G lost branch:H sub:E `+
		`session "sub", row "99": not valid JSON: it ends before a quote or bracket is closed`)
}

// Later versions flag the rows that a compaction carries over as they flag undone ones.
func TestHermesCarriedRows(t *testing.T) {
	const summary = "[CONTEXT COMPACTION] so far"
	type rows struct {
		active, compacted int
		steps             []string
	}
	live := func(steps ...string) rows { return rows{1, 0, steps} }
	summarized := func(steps ...string) rows { return rows{0, 1, steps} }
	hidden := func(steps ...string) rows { return rows{0, 0, steps} }
	for name, test := range map[string]struct {
		rows []rows
		want string
	}{
		"a tail": {
			[]rows{summarized("go", "a=A"), hidden("b=B"), live("go", summary, "b=B", "c=C")},
			"s:A s:B lost s:C",
		},
		"a tail carried twice": {
			[]rows{summarized("a=A"), hidden("b=B"), summarized(summary), hidden("b=B", "c=C"), live(summary+"!", "b=B", "c=C", "d=D")},
			"s:A s:B lost s:C lost s:D",
		},
		"a head and a tail": {
			[]rows{hidden("a=A"), summarized("b=B"), hidden("c=C"), live("a=A", summary, "c=C", "d=D")},
			"s:A lost s:B s:C lost s:D",
		},
		"a call made again after an undo": {
			[]rows{summarized("a=A"), live(summary), hidden("b=B"), live("b=B")},
			"s:A lost s:B lost s:B",
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state.db")
			db := create(t, path, hermesSchema+`INSERT INTO sessions VALUES ('s', NULL, NULL, 1)`)
			for _, r := range test.rows {
				insertHermes(t, db, "s", r.active, r.compacted, r.steps...)
			}
			expectOutline(t, path, test.want)
		})
	}
}

func TestHermesCallThroughToolSearch(t *testing.T) {
	const want = `{"path":"a"}`
	for _, args := range []string{
		`{"name":"mcp_read","arguments":{"path":"a"}}`,
		`{"calls":[{"name":"mcp_read","arguments":"{\"path\":\"a\"}"}]}`,
	} {
		calls := fmt.Sprintf(`[{"id":"c","function":{"name":"tool_call","arguments":%q}}]`, args)
		path := filepath.Join(t.TempDir(), "state.db")
		db := create(t, path, hermesSchema+`INSERT INTO sessions VALUES ('s', NULL, NULL, 1)`)
		run(t, db, `INSERT INTO messages (session_id, role, tool_calls) VALUES ('s', 'assistant', ?)`, calls)
		got := strings.Join(lines(open(t, path)), "\n")
		if !strings.Contains(got, want) || strings.Contains(got, "tool_call") {
			t.Errorf("%s was read as %s", args, got)
		}
	}
}

func TestOpenClawStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.sqlite")
	db := create(t, path, openClawSchema+`INSERT INTO session_windows VALUES ('rewound', 2), ('s', 1);
		CREATE TABLE session_transcript_cold_archives (session_id TEXT); INSERT INTO session_transcript_cold_archives VALUES ('old')`)
	const insert = `INSERT INTO transcript_events VALUES (?, ?, ?, ?)`
	for _, session := range []string{"s", "rewound"} {
		run(t, db, insert, session, 1, piResult("1", "", ""), nil)
		run(t, db, insert, session, 2, nil, zstdOf(piResult("2", "1", "")))
	}
	run(t, db, insert, "rewound", 3, nil, []byte("damaged"))
	run(t, db, insert, "rewound", 4, piResult("4", "1", ""), nil)
	expectOutline(t, path, `s:r1 s:r2 session "rewound", row "3": cannot unpack zstd data: invalid input: magic number mismatch `+
		`lost rewound:r4 sessions that OpenClaw has moved to cold archives are not read: 1`)
}

// state holds each file of a folder with its time and content.
func state(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, _ := entry.Info()
		files[entry.Name()] = fmt.Sprint(info.ModTime(), content(t, filepath.Join(folder, entry.Name())))
	}
	return files
}

func TestAStoreIsLeftUntouched(t *testing.T) {
	folder, temp := filepath.Join(t.TempDir(), "50% ?#"), t.TempDir()
	t.Setenv("TMPDIR", temp)
	plain := filepath.Join(t.TempDir(), "state.db")
	host := create(t, plain, "PRAGMA journal_mode = WAL;"+hermesSchema+hermesRows)
	check := func(folder string, files int) {
		t.Helper()
		before, path := state(t, folder), filepath.Join(folder, "state.db")
		expectFound(t, folder, path)
		f := open(t, path)
		if got := outline(f); got != "s:A" || f.Format != "hermes-sqlite" || f.Close() != nil {
			t.Errorf("got %s from %s", got, f.Format)
		}
		if len(before) != files || !maps.Equal(before, state(t, folder)) || len(state(t, temp)) > 0 {
			t.Errorf("%d files before, and one has changed or a copy was left behind", len(before))
		}
	}
	// While the host runs, even the tables are only in the log.
	check(filepath.Dir(plain), 3)
	_ = host.Close()
	check(filepath.Dir(plain), 1)
	write(t, folder, "state.db", content(t, plain))
	check(folder, 1)
}

func TestAStoreThatIsBeingWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	host := create(t, path, "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 50;"+hermesSchema+hermesRows)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 1500 {
			if _, err := host.Exec(`INSERT INTO messages (session_id, role, content) VALUES ('s', 'tool', hex(randomblob(200)))`); err != nil {
				t.Error(err)
			}
		}
	}()
	for last, finished := 0, false; !finished; {
		select {
		case <-done:
			finished = true
		default:
		}
		f, err := recording.Open(path, sqlite.Open)
		if err != nil {
			if finished || !strings.Contains(err.Error(), "keeps rewriting") {
				t.Error(err)
			}
			continue
		}
		count := len(wellFormed(t, f, func(err error) { t.Error(err) }))
		f.Close()
		if count < last || finished && count != 1501 {
			t.Errorf("%d results after %d", count, last)
		}
		last = count
	}
}

func TestOtherDatabases(t *testing.T) {
	folder := t.TempDir()
	create(t, filepath.Join(folder, "other"), `CREATE TABLE messages (text TEXT)`)
	write(t, folder, "damaged", "SQLite format 3\x00"+strings.Repeat("x", 200))
	for name, why := range map[string]string{"other": "without the tables of a known host", "damaged": "cannot read the SQLite database"} {
		if _, err := recording.Open(filepath.Join(folder, name), sqlite.Open); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
