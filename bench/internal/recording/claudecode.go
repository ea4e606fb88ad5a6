package recording

import (
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// isClaudeRow knows a transcript's message. Claude Code's stream-json has the
// same messages, but no parentUuid and its session under another name.
func isClaudeRow(o object) bool {
	kind := o.text("type")
	return (kind == "user" || kind == "assistant") && o.isString("uuid") &&
		(o.has("parentUuid") || o.has("sessionId")) && o.child("message").has("content")
}

// readClaudeCode loads the whole transcript before it yields, because a row
// can be logged before the one that it follows.
func readClaudeCode(r io.Reader, path string) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		log := claudeLog{byUUID: map[string]*claudeRow{}, resumes: map[string]string{}, logged: map[string]bool{}}
		err := log.load(r)
		replay := newClaudeReplay(&log)
		for _, row := range bySession(callsFirst(log.distinctRows(path))) {
			if row.err != nil && !yield(event.Event{}, row.err) {
				return
			}
			for _, e := range row.logged.stamp(replay.events(row)) {
				e.Session, e.Context = row.session, row.context
				e.Project, e.Version, e.Forked = row.project, row.version, row.forked
				if !yield(e, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(event.Event{}, err)
		}
	}
}

// bySession brings each session's rows together, and otherwise keeps their order.
func bySession(rows []*claudeRow) []*claudeRow {
	rank, session := map[string]int{}, ""
	ranks := make(map[*claudeRow]int, len(rows))
	for _, row := range rows {
		if row.err == nil {
			session = row.session
		}
		if _, known := rank[session]; !known {
			rank[session] = len(rank)
		}
		ranks[row] = rank[session]
	}
	slices.SortStableFunc(rows, func(a, b *claudeRow) int { return ranks[a] - ranks[b] })
	return rows
}

// claudeLog is a transcript's rows, each placed in its session and context.
type claudeLog struct {
	rows   []*claudeRow
	byUUID map[string]*claudeRow
	// resumes maps the id that a resumed session took to the one it began with.
	resumes map[string]string
	// logged holds the contexts that have rows of their own in this file.
	logged map[string]bool
	// inherits means that the next row to say anything follows history that is in another file.
	inherits bool
	// session stands in where a row names none.
	session string
}

func (l *claudeLog) load(r io.Reader) error {
	for record, err := range jsonl.Read(r) {
		if err != nil {
			return err
		}
		own, relayed, err := parseClaudeRow(record.Data)
		if err != nil {
			l.rows = append(l.rows, &claudeRow{err: event.NewLineError(record, err)})
			continue
		}
		if own.uuid != "" && l.byUUID[own.uuid] != nil {
			continue
		}
		l.place(own)
		if relayed != nil {
			relayed.session, relayed.forked = own.session, own.forked
			l.rows = append(l.rows, relayed)
		}
	}
	return nil
}

func (l *claudeLog) place(row *claudeRow) {
	parent := l.byUUID[row.parent]
	if parent != nil && row.session != "" && row.session != parent.session {
		l.resumes[row.session] = parent.session
	}
	row.session = cmp.Or(l.resumes[row.session], row.session, l.session)
	l.session = row.session
	if row.context == "" {
		// Old versions give a sub-agent no id; its chain of rows is all there is.
		row.context = "sidechain-" + row.uuid
		if parent != nil && parent.context != event.MainContext {
			row.context = parent.context
		}
	}
	if row.uuid != "" {
		l.byUUID[row.uuid] = row
	}
	if len(row.events) > 0 {
		l.logged[row.context] = true
		if l.inherits {
			l.rows = append(l.rows, &claudeRow{claudeThreadID: row.claudeThreadID, events: loss()})
		}
		l.inherits = false
	}
	l.inherits = l.inherits || row.inherits
	l.rows = append(l.rows, row)
}

// distinctRows drops the relayed rows that are also found elsewhere. A
// sub-agent's own rows win, in this file or in its own, as they are complete.
func (l *claudeLog) distinctRows(path string) []*claudeRow {
	var rows []*claudeRow
	elsewhere, seen := map[string]bool{}, map[string]bool{}
	for _, row := range l.rows {
		if row.relayed {
			if _, known := elsewhere[row.context]; !known {
				elsewhere[row.context] = l.logged[row.context] || hasAgentFile(path, row)
			}
			if elsewhere[row.context] || seen[row.uuid] || l.byUUID[row.uuid] != nil {
				continue
			}
			seen[row.uuid] = row.uuid != ""
		}
		rows = append(rows, row)
	}
	return rows
}
