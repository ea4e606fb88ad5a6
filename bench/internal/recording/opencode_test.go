package recording_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

// openCodeSchema has the columns that matter of OpenCode 1.18.33.
const openCodeSchema = `CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, time_created INTEGER);
	CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
	CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);`

func TestOpenCodeStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "opencode.db")
	db := create(t, path, openCodeSchema+`INSERT INTO session VALUES ('fork', NULL, 2), ('s', NULL, 1)`)
	// reply adds a message with a tool's part for each state. The last part goes in first.
	reply := func(session string, created int, info string, states ...string) {
		id := fmt.Sprint(session, created)
		run(t, db, `INSERT INTO message VALUES (?, ?, ?, ?)`, id, session, created,
			fmt.Sprintf(`{"role":"assistant","time":{"created":%d}%s}`, created, info))
		for i := len(states) - 1; i >= 0; i-- {
			run(t, db, `INSERT INTO part VALUES (?, ?, ?)`, fmt.Sprint(id, i), id, `{"type":"tool","state":{`+states[i]+`}}`)
		}
	}
	done := func(text string) string { return `"status":"completed","output":"` + text + `"` }
	reply("s", 10, "", done("A")+`,"time":{"compacted":25}`, done("B"), `"status":"running"`)
	reply("s", 20, "", done("C"))
	reply("s", 30, "", `"status":"error","error":"denied"`)
	reply("s", 40, `,"error":{"name":"APIError"}`, done("unsent"))
	reply("s", 50, `,"summary":true`)
	reply("s", 60, "", done("D"))
	reply("fork", 20, "", done("C"))
	reply("fork", 70, "", `"output":7`)
	reply("fork", 80, "", done("C"))
	expectOutline(t, path, `s:A s:B s:C lost s:(failed) lost s:D `+
		`session "fork", row "fork70": "output" has the wrong type lost fork:C`)
}
