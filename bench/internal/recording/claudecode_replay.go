package recording

import "github.com/ibid/ibid/internal/replay/event"

// callsFirst moves a row with a result that was logged too early to just after
// its call. A result whose call is missing altogether stays where it is.
func callsFirst(rows []*claudeRow) []*claudeRow {
	type callKey struct {
		claudeThreadID
		id string
	}
	firstCall := map[callKey]int{}
	for at := len(rows) - 1; at >= 0; at-- {
		for _, e := range rows[at].events {
			if e.Kind == event.Call {
				firstCall[callKey{rows[at].claudeThreadID, e.CallID}] = at
			}
		}
	}
	ordered := make([]*claudeRow, 0, len(rows))
	held := map[int][]*claudeRow{}
	for at, row := range rows {
		due := at
		for _, e := range row.events {
			if e.Kind == event.Result {
				due = max(due, firstCall[callKey{row.claudeThreadID, e.CallID}])
			}
		}
		if due == at {
			ordered = append(ordered, row)
		} else {
			held[due] = append(held[due], row)
		}
		ordered = append(ordered, held[at]...)
	}
	return ordered
}

// claudeReplay follows each context through a transcript's tree of rows.
//
// The tree branches at every parallel call, so a branch alone is no rewind. A
// turn is a prompt, or an assistant message with its results, and a rewind is
// a turn that does not hang from the latest one.
type claudeReplay struct {
	byUUID  map[string]*claudeRow
	threads map[claudeThreadID]*claudeThread
	// usage holds the last figures of each message.
	usage map[string][]event.Event
	// billed holds the messages whose usage is out, or will come with their text or calls.
	billed map[string]bool
}

func newClaudeReplay(log *claudeLog) *claudeReplay {
	r := &claudeReplay{
		byUUID: log.byUUID, threads: map[claudeThreadID]*claudeThread{},
		usage: map[string][]event.Event{}, billed: map[string]bool{},
	}
	for _, row := range log.rows {
		if len(row.events) > 0 && row.messageID != "" {
			r.billed[row.messageID] = true
		}
		if row.usage != nil {
			r.usage[row.messageID] = row.usage
		}
	}
	return r
}

func (r *claudeReplay) usageOf(row *claudeRow) []event.Event {
	if row.messageID == "" {
		return row.usage
	}
	return r.usage[row.messageID]
}

// onlyThought gives the usage of a reply that had nothing but thinking. It is paid for, and opens no turn.
func (r *claudeReplay) onlyThought(row *claudeRow) []event.Event {
	if row.usage == nil || r.billed[row.messageID] {
		return nil
	}
	r.billed[row.messageID] = row.messageID != ""
	return r.usageOf(row)
}

type claudeThread struct {
	turn     int
	turnOf   map[*claudeRow]int
	messages map[string]bool
	// calls holds each call by its message's id and its own.
	calls map[[2]string]bool
	// answered holds the ids whose latest call has had its result.
	answered map[string]bool
}

func (r *claudeReplay) events(row *claudeRow) []event.Event {
	if len(row.events) == 0 {
		return r.onlyThought(row)
	}
	t := r.threads[row.claudeThreadID]
	if t == nil {
		t = &claudeThread{
			turnOf: map[*claudeRow]int{}, messages: map[string]bool{},
			calls: map[[2]string]bool{}, answered: map[string]bool{},
		}
		r.threads[row.claudeThreadID] = t
	}
	var events []event.Event
	if t.opensTurn(row) {
		if !row.relayed && r.parentTurn(t, row) < t.turn {
			events = append(events, event.Event{Kind: event.Compaction})
		}
		if !row.aside {
			t.turn++
		}
	}
	if !t.messages[row.messageID] {
		events = append(events, r.usageOf(row)...)
	}
	t.turnOf[row], t.messages[row.messageID] = t.turn, row.messageID != ""
	for _, e := range row.events {
		if t.isNew(row, e) {
			events = append(events, e)
		}
	}
	return events
}

// parentTurn returns the turn that row hangs from. Where the chain breaks off,
// as in a trimmed log, that is taken to be the latest.
func (r *claudeReplay) parentTurn(t *claudeThread, row *claudeRow) int {
	// The bound ends a chain that leads in a circle.
	for range len(r.byUUID) + 1 {
		if row.parent == "" {
			return 0
		}
		row = r.byUUID[row.parent]
		if row == nil {
			break
		}
		if turn, ok := t.turnOf[row]; ok {
			return turn
		}
	}
	return t.turn
}

func (t *claudeThread) opensTurn(row *claudeRow) bool {
	for _, e := range row.events {
		if e.Kind == event.Result || e.Kind == event.Compaction {
			return false
		}
	}
	return !t.messages[row.messageID]
}

// isNew notes e, and reports false for a call or result logged again under a new uuid.
func (t *claudeThread) isNew(row *claudeRow, e event.Event) bool {
	switch e.Kind {
	case event.Call:
		key := [2]string{row.messageID, e.CallID}
		if t.calls[key] {
			return false
		}
		t.calls[key], t.answered[e.CallID] = row.messageID != "", false
	case event.Result:
		if t.answered[e.CallID] {
			return false
		}
		t.answered[e.CallID] = e.CallID != ""
	}
	return true
}
