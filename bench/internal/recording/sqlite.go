package recording

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/textfile"
)

const sqliteMagic = "SQLite format 3\x00"

// sqliteCompanions are the endings of the files that SQLite keeps beside a database.
var sqliteCompanions = []string{"-wal", "-journal", "-shm"}

func isSQLite(r io.Reader) bool {
	head := make([]byte, len(sqliteMagic))
	r, err := textfile.NewReader(r)
	if err == nil {
		_, err = io.ReadFull(r, head)
	}
	return err == nil && string(head) == sqliteMagic
}

// database is a private copy of a host's store. Even a read-only connection to
// the original would create or change its -shm file, and could delay the host.
type database struct {
	*sql.DB
	folder string
}

func openDatabase(path string, content func() io.Reader) (_ *database, err error) {
	d := &database{}
	if d.folder, err = os.MkdirTemp("", "ibid-store-"); err != nil {
		return nil, fmt.Errorf("cannot make a copy to read: %w", plain(err))
	}
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	copied := filepath.Join(d.folder, "copy")
	if err := copyAtRest(resolve(path), content, copied); err != nil {
		return nil, fmt.Errorf("cannot make a copy to read: %w", plain(err))
	}
	if d.DB, err = sql.Open("sqlite", copied); err != nil {
		return nil, err
	}
	d.SetMaxOpenConns(1)
	// Leaving WAL mode makes the copy one file.
	if _, err := d.Exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA query_only = ON`); err != nil {
		return nil, unreadable(err)
	}
	// Where an open file can be removed, not even a crash leaves the copy behind.
	_ = os.RemoveAll(d.folder)
	return d, nil
}

func (d *database) Close() (err error) {
	if d.DB != nil {
		err = d.DB.Close()
	}
	return errors.Join(err, os.RemoveAll(d.folder))
}

// copyAtRest copies a database and then its logs, again if they may not fit together.
func copyAtRest(path string, content func() io.Reader, to string) error {
	const attempts = 20
	for range attempts {
		before := generation(path)
		unpacked, err := textfile.NewReader(content())
		if err != nil {
			return err
		}
		if err := errors.Join(save(to, unpacked), copyLog(path, to, "-wal"), copyLog(path, to, "-journal")); err != nil {
			return err
		}
		if generation(path) == before {
			return nil
		}
	}
	return errors.New("the host keeps rewriting it; try again when it is idle")
}

// generation changes whenever a copy under way may be torn. While a write-ahead
// log keeps its header it only grows, and holds every page that the database gains.
func generation(path string) string {
	const walHeader = 32
	if wal, err := os.Open(path + "-wal"); err == nil {
		defer wal.Close()
		header := make([]byte, walHeader)
		if _, err := io.ReadFull(wal, header); err == nil {
			return string(header)
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return ""
}

func copyLog(path, to, ending string) error {
	log, err := os.Open(path + ending)
	if errors.Is(err, fs.ErrNotExist) {
		return save(to+ending, bytes.NewReader(nil))
	}
	if err != nil {
		return err
	}
	defer log.Close()
	return save(to+ending, log)
}

func save(path string, r io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	return errors.Join(err, file.Close())
}

func (d *database) format() (storeFormat, error) {
	found, err := allRows(d.DB, `SELECT t.name || '.' || c.name AS name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.rootpage > 0`)
	if err != nil {
		return storeFormat{}, err
	}
	for _, f := range storeFormats {
		if !slices.ContainsFunc(f.columns, func(column string) bool {
			return !slices.ContainsFunc(found, func(r row) bool { return r.text("name") == column })
		}) {
			return f, nil
		}
	}
	return storeFormat{}, fmt.Errorf("%w: it is an SQLite database without the tables of a known host", ErrUnknownFormat)
}

// row holds values by column, so that one reader fits a schema's several versions.
type row map[string]any

func (r row) text(column string) string {
	if data, ok := r[column].([]byte); ok {
		return string(data)
	}
	text, _ := r[column].(string)
	return text
}

// rows yields a query's rows. An error is the last thing yielded.
func rows(db *sql.DB, query string, args ...any) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		found, err := db.Query(query, args...)
		if err != nil {
			yield(nil, unreadable(err))
			return
		}
		defer found.Close()
		columns, err := found.Columns()
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		for err == nil && found.Next() {
			err = found.Scan(targets...)
			r := row{}
			for i, column := range columns {
				r[column] = values[i]
			}
			if err == nil && !yield(r, nil) {
				return
			}
		}
		if err := errors.Join(err, found.Err()); err != nil {
			yield(nil, unreadable(err))
		}
	}
}

func allRows(db *sql.DB, query string) (all []row, _ error) {
	for r, err := range rows(db, query) {
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

// unreadable quotes the cause, which can hold text from the file.
func unreadable(err error) error {
	return fmt.Errorf("cannot read the SQLite database: %q", err.Error())
}

// rowError names a row that could not be read. The rows after it still can.
func rowError(session string, id any, err error) error {
	cause := strings.TrimPrefix(event.NewLineError(jsonl.Record{}, err).Error(), "line 0: ")
	return fmt.Errorf("session %.60q, row %.20q: %s", session, fmt.Sprint(id), cause)
}
