// Package timeline works out from a session's stored records what each context
// received, what that saved, and how large the context was at each model call.
// Live reports and the benchmark both take their figures from it.
package timeline

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/llm/price"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/store"
)

// Source is a session's records, from which a timeline is built.
type Source struct {
	ID    string
	Spent int64
	Logs  []Log
	// Project and Version are set for a recording that has them.
	Project, Version string
	// Replayed means that the model made these calls without ibid, so that no batch caused one.
	Replayed bool
}

// Log is one context's records.
type Log struct {
	Context string
	Records []*stored.Record
	// Usage is what the provider counted. Only a recording has it.
	Usage []Usage
}

// Usage is one recorded model call. Counting the context's replies from zero, it
// was sent those from First up to, but not including, End.
type Usage struct {
	event.Tokens
	First, End int
	At         time.Time
	// AfterLoss means that the history was compacted since the turn before, or began elsewhere.
	AfterLoss bool
	// OnlyResults means that nothing but the previous call's output and tool
	// results came between the two calls.
	OnlyResults bool
}

// Prompt is the whole input of the call.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Parse decodes a session as the store keeps it.
func Parse(id string, archive store.Archive) (*Source, error) {
	source := &Source{ID: id, Spent: archive.Spent}
	for _, kept := range archive.Logs {
		log := Log{Context: kept.Context}
		for _, data := range kept.Records {
			record := &stored.Record{}
			if err := proto.Unmarshal(data, record); err != nil {
				return nil, fmt.Errorf("read a record: %w: %w", store.ErrCorrupt, err)
			}
			log.Records = append(log.Records, record)
		}
		source.Logs = append(source.Logs, log)
	}
	return source, nil
}

// Method says whose savings a timeline shows.
type Method int

// The methods.
const (
	// Delivered is what happened.
	Delivered Method = iota
	// Foldable adds what the observe profile counted and left alone.
	Foldable
	// Nothing and WholeResults are yardsticks, with none of ibid's costs.
	// WholeResults drops only a result that the context holds byte for byte.
	Nothing
	WholeResults
)

func (m Method) isYardstick() bool { return m == Nothing || m == WholeResults }

// Session is the timeline of one conversation.
type Session struct {
	ID, Host string
	// Project is the folder that the host worked in, and Version the host's.
	Project, Version string
	// First and Last are the times of its records, if they have any.
	First, Last time.Time
	Spent       int64
	Contexts    []*Context
	// Holdout is its group, if it has had the same one from its start.
	Holdout *stored.Holdout
}

// Context is the timeline of one reader.
type Context struct {
	Name string
	// Fill is the tokens held at the end, and Window the host's limit, or zero.
	Fill, Window int64
	// Entries are the texts that entered it, each once.
	Entries []*Entry
	Charges []Charge
	Batches []Batch
	Calls   []Call
	// Recorded means that Calls come from the provider's usage.
	Recorded bool
	// Unbilled estimates the calls for which a recording has no usage, although it has for others.
	Unbilled int
	Drifts   []Drift
	// Bills are what the provider said of each request: with ibid if the session is live, and else without.
	Bills []Bill
}

// Entry is one text: a result, a tool input or a message.
type Entry struct {
	*stored.Item
	// Latest is the form in which the context last held it.
	Latest *stored.Item
	// Forms are all in which it did, in order.
	Forms []*stored.Item
	At    time.Time
	// In is what the model would have got without ibid, and Out what it got.
	In, Out int64
	// Credited means that ibid's reply is known to have arrived.
	Credited bool

	// planned is the saving if the reply arrives.
	planned int64
	// saved is how much smaller it makes the context as things stand. Text that
	// only came because of a marker makes it negative.
	saved int64
	// unseen is text that was expanded after it and never came back as a result.
	unseen int64
	// fetchedAfter means that the model fetched a retired result after it.
	fetchedAfter bool
	walked       bool
}

// Unconfirmed reports whether a saving went uncounted for want of evidence.
func (e *Entry) Unconfirmed() bool { return !e.Credited && e.planned != 0 }

// ChargeKind names a cost that ibid causes.
type ChargeKind int

// The costs that are set against a saving.
const (
	// Expansion is a marker's text, fetched by the model.
	Expansion ChargeKind = iota
	// Fetch is an Expansion of a retired result.
	Fetch
	// ExpansionWrapping is what the result of an expansion had beyond that text.
	ExpansionWrapping
	// AskedAgain is a result that was asked for again just after it was folded.
	AskedAgain
	// Restored is a marker's text, put back because its source had gone.
	Restored
	// ToolDefinition is the expand tool's.
	ToolDefinition
)

// Charge is one such cost. Tool is the tool whose result led to it, if any.
type Charge struct {
	Kind   ChargeKind
	At     time.Time
	Tool   string
	Tokens int64
}

// Call is one request to the model.
type Call struct {
	Without, With Prompt
	Output        int64
	Terms
	// AfterLoss means that the context was compacted or trimmed since the call before.
	AfterLoss bool
	// Aside means that it was no turn of the context.
	Aside bool
	// Extra means that it was made only because the model fetched a retired result.
	Extra bool
}

// Terms are what a call's price depends on, besides its size.
type Terms struct {
	// Model and At are zero if they are not known.
	Model string
	At    time.Time
	// HourShare is the share of its cache writes that is kept for an hour.
	HourShare float64
}

func termsOf(model string, at time.Time, hourWrites, writes int64) Terms {
	return Terms{Model: model, At: at, HourShare: min(float64(hourWrites)/float64(max(writes, 1)), 1)}
}

// Tokens returns what is priced of a call on these terms.
func (t Terms) Tokens(p Prompt, output int64) price.Tokens {
	return price.Tokens{
		Input: p.Input, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite, Output: output,
		CacheWriteHour: int64(math.Round(t.HourShare * float64(p.CacheWrite))),
	}
}

// Prompt is a call's input tokens, by how they are priced.
type Prompt struct{ Input, CacheRead, CacheWrite int64 }

// Total is the size of the context.
func (p Prompt) Total() int64 { return p.Input + p.CacheRead + p.CacheWrite }

// cached prices a prompt whose first tokens the provider still has.
func cached(total, known int64) Prompt {
	known = max(min(known, total), 0)
	return Prompt{CacheRead: known, CacheWrite: total - known}
}

// Drift is how many tokens a model's provider counted for each one of ours.
type Drift struct {
	Model string
	Ratio float64
}

// Build returns the timeline. toolTokens is the size of the expand tool's definition.
func (s *Source) Build(method Method, toolTokens int64) *Session {
	session := &Session{ID: s.ID, Spent: s.Spent, Project: s.Project, Version: s.Version, Holdout: s.holdout()}
	for _, log := range s.Logs {
		b := newBuilder(log.Context, method, toolTokens)
		b.replayed = s.Replayed
		for _, record := range log.Records {
			b.applyRecord(record)
			session.note(record, b.now)
		}
		session.Contexts = append(session.Contexts, b.finish(log.Usage))
	}
	return session
}

func (s *Session) note(record *stored.Record, at time.Time) {
	if at.After(s.Last) {
		s.Last = at
	}
	if s.First.IsZero() || !at.IsZero() && at.Before(s.First) {
		s.First = at
	}
	// A proxy may report the usage of a session that a plugin runs.
	if record.GetHost() != "" && (record.GetUsage() == nil || s.Host == "") {
		s.Host = record.GetHost()
	}
	s.Project = cmp.Or(s.Project, record.GetProject())
}

// holdout returns the group that every record names which has to.
func (s *Source) holdout() (group *stored.Holdout) {
	for _, log := range s.Logs {
		for i, record := range log.Records {
			if i > 0 && record.GetUsage() == nil {
				continue
			}
			named := record.GetHoldout()
			if named == nil || group != nil && !proto.Equal(named, group) {
				return nil
			}
			group = named
		}
	}
	return group
}

// Observed reports whether the observe profile left a saving unmade.
func (s *Source) Observed() bool {
	for _, log := range s.Logs {
		for _, record := range log.Records {
			for _, change := range record.GetChanges() {
				if change.GetAdd().GetReply().GetTokensFoldable() > 0 {
					return true
				}
			}
		}
	}
	return false
}
