package bench

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/timeline"
)

// addWhatWasRecorded gives the replay's records what only the recording knows: the
// provider's usage, the true times, the project and the host's version.
func (p *played) addWhatWasRecorded() {
	for _, e := range p.events {
		p.source.Project = cmp.Or(p.source.Project, e.Project)
		p.source.Version = cmp.Or(p.source.Version, e.Version)
	}
	usage, times := p.usage(), p.times()
	p.source.Replayed = true
	for i, log := range p.source.Logs {
		p.source.Logs[i].Usage = usage[log.Context]
		redate(log.Records, times[log.Context])
		delete(usage, log.Context)
	}
	// A context may have had calls and no text.
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		p.source.Logs = append(p.source.Logs, timeline.Log{Context: name, Usage: usage[name]})
	}
}

// usage places each recorded model call among its context's replies.
func (p *played) usage() map[string][]timeline.Usage {
	usage, next := map[string][]timeline.Usage{}, map[string]timeline.Usage{}
	for e, reply := range p.steps {
		call := next[e.Context]
		call.At = cmp.Or(e.At, call.At)
		switch e.Kind {
		case event.Usage:
			call.Tokens = e.Usage
			call.Aside = call.Aside || call.Prompt() == 0
			if call.Prompt()+call.Output > 0 {
				usage[e.Context] = append(usage[e.Context], call)
			}
			call.OnlyResults = !call.Aside
			call.AfterLoss = call.AfterLoss && call.Aside
		case event.Result:
			if reply.Err == nil {
				call.End++
			}
		case event.Compaction:
			call.First, call.OnlyResults, call.AfterLoss = call.End, false, true
		case event.User:
			call.OnlyResults = false
		}
		next[e.Context] = call
	}
	return usage
}

// times returns, for each context, when each of its replies was made, and then when it ended.
func (p *played) times() map[string][]time.Time {
	times, latest := map[string][]time.Time{}, map[string]time.Time{}
	for e, reply := range p.steps {
		latest[e.Context] = cmp.Or(e.At, latest[e.Context])
		if e.Kind == event.Result && reply.Err == nil {
			times[e.Context] = append(times[e.Context], latest[e.Context])
		}
	}
	for context, end := range latest {
		times[context] = append(times[context], end)
	}
	return times
}

// redate gives each record the time of its reply, or else of the next.
func redate(records []*stored.Record, times []time.Time) {
	hasReply := func(change *stored.Change) bool { return change.GetAdd().GetReply() != nil }
	for _, record := range records {
		record.UnixMillis = 0
		if len(times) > 0 && !times[0].IsZero() {
			record.UnixMillis = times[0].UnixMilli()
		}
		if len(times) > 1 && slices.ContainsFunc(record.GetChanges(), hasReply) {
			times = times[1:]
		}
	}
}
