package bench

import (
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/audit"
	"github.com/ibid/ibid/internal/event"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/stored"
)

// audit checks every reply against what its context was shown. It returns the
// results that a stage rewrote, as they came, unless it hid a secret in them.
func (p *played) audit(path string, part *Report) (originals map[*stored.Item]string) {
	originals = map[*stored.Item]string{}
	shown, recorded := map[string]*audit.Context{}, p.recordedReplies()
	for e, reply := range p.steps {
		if shown[e.Context] == nil || e.Kind == event.Compaction {
			shown[e.Context] = &audit.Context{}
		}
		context := shown[e.Context]
		context.Show(string(e.Args))
		if e.Kind != event.Result || reply.Err != nil {
			context.Show(e.Text)
			continue
		}
		var item *stored.Item
		if items := recorded[e.Context]; len(items) > 0 {
			item, recorded[e.Context] = items[0], items[1:]
		}
		want := e.Text
		if p.mayHaveRewritten(item.GetReply()) {
			if want = reply.Unfolded(); !reply.Redacted {
				originals[item] = e.Text
			}
		}
		if err := context.Check(want, reply); err != nil {
			part.Faults = append(part.Faults, report.Problem{File: path, Cause: fmt.Sprintf("result %q under %s: %v", e.CallID, p.profile, err)})
		}
		part.Audited++
		context.Show(reply.Text)
	}
	return originals
}

// recordedReplies returns the items that the store has for each context's replies.
func (p *played) recordedReplies() map[string][]*stored.Item {
	items := map[string][]*stored.Item{}
	for _, log := range p.source.Logs {
		for _, record := range log.Records {
			for _, change := range record.GetChanges() {
				if change.GetAdd().GetReply() != nil {
					items[log.Context] = append(items[log.Context], change.GetAdd())
				}
			}
		}
	}
	return items
}

// mayHaveRewritten reports whether a stage besides dedup changed the text, and had
// the right to: under exact, only one that the user switched on.
func (p *played) mayHaveRewritten(reply *stored.Reply) bool {
	return slices.ContainsFunc(reply.GetStages(), func(stage *stored.Stage) bool {
		name := stage.GetName()
		return name == "redact" || name == "annotate" || name != "dedup" && p.filters
	})
}
