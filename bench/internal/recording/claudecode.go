package recording

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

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
		log.dropInherited(path)
		replay := newClaudeReplay(&log)
		for _, row := range bySession(callsFirst(log.distinctRows(path))) {
			if row.err != nil && !yield(event.Event{}, row.err) {
				return
			}
			for _, e := range row.logged.stamp(replay.events(row)) {
				e.Session, e.Context = row.session, row.context
				e.Project, e.Version = row.project, row.version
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
			relayed.session, relayed.origin, relayed.relayedBy = own.session, own.origin, own.uuid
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
	}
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

// dropInherited empties the rows that a fork copied from a transcript beside it.
func (l *claudeLog) dropInherited(path string) {
	elsewhere := map[string]map[string]bool{}
	for _, row := range l.rows {
		if row.context != event.MainContext || len(row.events)+len(row.usage) == 0 {
			continue
		}
		if elsewhere[row.origin] == nil {
			elsewhere[row.origin] = rowsBeside(path, row.origin)
		}
		if elsewhere[row.origin][row.uuid] {
			row.events, row.usage = nil, nil
		}
	}
	for _, row := range l.rows {
		// A sub-agent's relayed rows go with the row that relays them.
		if row.relayed && elsewhere[row.origin][row.relayedBy] {
			row.events, row.usage = nil, nil
		}
	}
}

// rowsBeside returns the uuids in the transcript of session, if that is another file in path's folder.
func rowsBeside(path, session string) map[string]bool {
	uuids := map[string]bool{}
	file := filepath.Join(filepath.Dir(path), filepath.Base(session)+".jsonl")
	if !isRegular(file) {
		file += ".gz"
	}
	if !isRegular(file) || resolve(file) == resolve(path) {
		return uuids
	}
	note := parsing(func(row claudeJSON) []event.Event {
		uuids[row.UUID] = row.UUID != ""
		return nil
	})
	// That file's faults are reported when it is read for itself.
	streamFile(file, note)(func(event.Event, error) bool { return true })
	return uuids
}

// hasAgentFile looks where Claude Code has kept sub-agents' transcripts.
func hasAgentFile(path string, row *claudeRow) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".jsonl")
	for _, folder := range []string{".", filepath.Join(stem, "subagents"), filepath.Join(row.session, "subagents")} {
		name := filepath.Join(folder, "agent-"+row.context+".jsonl")
		file := filepath.Join(filepath.Dir(path), name)
		if filepath.IsLocal(name) && (isRegular(file) || isRegular(file+".gz")) {
			return true
		}
	}
	return false
}
