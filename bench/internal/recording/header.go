package recording

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// Header is what a log says of a whole session. All but Session may be empty.
type Header struct {
	Session, Project, Version string
	// SpawnedBy is the session that started this one as its sub-agent.
	SpawnedBy string
	// Forked means that the session began with a copy of another's history.
	Forked bool
}

// apply fills in what events do not say for themselves.
func (h Header) apply(events []event.Event) []event.Event {
	for i := range events {
		e := &events[i]
		e.Session, e.SpawnedBy, e.Forked = h.Session, h.SpawnedBy, h.Forked
		e.Project, e.Version = cmp.Or(e.Project, h.Project), cmp.Or(e.Version, h.Version)
	}
	return events
}

// moment is a time as a log spells it. It is zero for what is no time, which spoils no record.
type moment struct{ at time.Time }

func (m *moment) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	*m = momentOf(strings.Trim(string(value), `"`))
	return err
}

// momentOf reads a date, or the seconds or milliseconds since 1970. A date without a zone is local.
func momentOf(text string) moment {
	// As seconds this is in the year 5138, and as milliseconds in 1973.
	const fewestMillis = 1e11
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		if number < fewestMillis {
			number *= 1000
		}
		if number >= fewestMillis && number < 1000*fewestMillis {
			return moment{time.UnixMilli(int64(number))}
		}
		return moment{}
	}
	at, _ := event.ParseTime(text)
	return moment{at}
}

// stamp dates the events that have no time yet.
func (m moment) stamp(events []event.Event) []event.Event {
	for i := range events {
		events[i].At = cmp.Or(events[i].At, m.at)
	}
	return events
}

// replyOf gives usage the id of the reply that it counts.
func replyOf(id string, usage []event.Event) []event.Event {
	for i := range usage {
		usage[i].ReplyID = id
	}
	return usage
}
