// Package sqlite reads the recordings that hosts keep in SQLite. It is apart from
// package recording because the driver is large, and only its importers link it.
package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

// formats is tried in order on a database.
var formats = []format{
	{"openclaw-sqlite", []string{"session_windows.session_id", "transcript_events.event_json"}, readOpenClaw},
	{"hermes-sqlite", []string{"sessions.parent_session_id", "messages.tool_call_id"}, readHermes},
	{"opencode-sqlite", []string{"session.parent_id", "message.data", "part.message_id"}, readOpenCode},
}

type format struct {
	name string
	// columns, each with its table, are found together in no other store.
	columns []string
	read    func(*sql.DB) iter.Seq2[event.Event, error]
}

// database is a private copy of a host's store. Even a read-only connection to
// the original would create or change its -shm file, and could delay the host.
type database struct {
	db     *sql.DB
	folder string
	format format
}

// Open is a recording.DatabaseOpener.
func Open(path string, content func() (io.Reader, error)) (recording.Database, error) {
	folder, err := os.MkdirTemp("", "ibid-store-")
	if err != nil {
		return nil, cannotCopy(err)
	}
	d := &database{folder: folder}
	if err := d.open(path, content); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *database) open(path string, content func() (io.Reader, error)) error {
	copied := filepath.Join(d.folder, "copy")
	if err := copyAtRest(path, content, copied); err != nil {
		return cannotCopy(err)
	}
	db, err := sql.Open("sqlite", copied)
	if err != nil {
		return err
	}
	d.db = db
	db.SetMaxOpenConns(1)
	// Leaving WAL mode makes the copy one file.
	if _, err := db.Exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA query_only = ON`); err != nil {
		return unreadable(err)
	}
	// Where an open file can be removed, not even a crash leaves the copy behind.
	_ = os.RemoveAll(d.folder)
	d.format, err = formatOf(db)
	return err
}

func cannotCopy(err error) error {
	return fmt.Errorf("cannot make a copy to read: %w", recording.PlainError(err))
}

func (d *database) Format() string { return d.format.name }

func (d *database) Events() iter.Seq2[event.Event, error] { return d.format.read(d.db) }

func (d *database) Close() (err error) {
	if d.db != nil {
		err = d.db.Close()
	}
	return errors.Join(err, os.RemoveAll(d.folder))
}

func formatOf(db *sql.DB) (format, error) {
	found, err := allRows(db, `SELECT t.name || '.' || c.name AS name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.rootpage > 0`)
	if err != nil {
		return format{}, err
	}
	has := map[string]bool{}
	for _, r := range found {
		has[r.text("name")] = true
	}
	isMissing := func(column string) bool { return !has[column] }
	for _, f := range formats {
		if !slices.ContainsFunc(f.columns, isMissing) {
			return f, nil
		}
	}
	return format{}, fmt.Errorf("%w: it is an SQLite database without the tables of a known host",
		recording.ErrUnknownFormat)
}
