package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// table is where a host keeps the messages of its sessions.
type table struct {
	// query selects one session's rows in order, and idColumn names a row in an error.
	query, idColumn string
	events          func(row) ([]event.Event, error)
}

// yieldSession reports whether reading can go on. A bad row does not stop it.
func (t table) yieldSession(db *sql.DB, session string, yield func(event.Event, error) bool) bool {
	for r, err := range rows(db, t.query, session) {
		if err != nil {
			yield(event.Event{}, err)
			return false
		}
		events, err := t.events(r)
		if err != nil && !yield(event.Event{}, rowError(session, r[t.idColumn], err)) {
			return false
		}
		for _, e := range events {
			if !yield(e, nil) {
				return false
			}
		}
	}
	return true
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
