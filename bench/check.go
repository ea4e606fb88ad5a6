package bench

import (
	"fmt"
	"slices"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/pipeline/stage/tidy"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/pipeline/toolcall"
	"github.com/ibid/ibid/internal/replay/audit"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report"
)

// audit checks every reply against what its context was shown. It returns the
// results that a stage rewrote, as they came, unless it hid a secret in them.
func (p *played) audit(path string, part *outcome) (originals map[*stored.Item]string) {
	originals = map[*stored.Item]string{}
	shown, recorded := map[string]*audit.Context{}, p.recordedReplies()
	at := 0
	for e, reply := range p.steps {
		if shown[e.Context] == nil || e.Kind == event.Compaction || p.batches[at] != nil {
			shown[e.Context] = &audit.Context{}
		}
		context := shown[e.Context]
		for _, text := range p.batches[at] {
			context.Show(text)
		}
		at++
		context.Show(string(e.Args))
		if e.Kind != event.Result || reply.Err != nil {
			context.Show(e.Text)
			continue
		}
		var item *stored.Item
		if items := recorded[e.Context]; len(items) > 0 {
			item, recorded[e.Context] = items[0], items[1:]
		}
		if p.mayHaveRewritten(item.GetReply()) && !reply.Redacted {
			originals[item] = e.Text
		}
		want, err := p.beforeFolding(e, reply, item.GetReply())
		if err == nil {
			err = context.Check(want, reply)
		}
		if err != nil {
			cause := fmt.Sprintf("result %q under %s: %v", e.CallID, p.setup, err)
			part.Faults = append(part.Faults, report.Problem{File: path, Cause: cause})
		}
		part.Audited++
		context.Show(reply.Text)
	}
	return originals
}

// beforeFolding works out from the recorded result what the reply must be with its
// markers' texts put back. It takes from the record only which stages acted, and the
// note. What lean made cannot be worked out again, since its markers have random ids.
func (p *played) beforeFolding(e event.Event, reply client.Reply, record *stored.Reply) (string, error) {
	text := e.Text
	for _, stage := range record.GetStages() {
		switch name := stage.GetName(); {
		case name == "redact":
			text = p.redactor.Text(text)
		case name == "tidy" && p.filters:
			tidied := tidy.Apply(tidy.Result{Output: toolcall.Expect(e.Tool, e.Args), Text: text, Failed: e.IsError})
			if err := audit.Tidied(text, tidied, e.IsError); err != nil {
				return "", err
			}
			text = tidied
		case name == "lean" && p.filters:
			return reply.Unfolded(), nil
		case name == "annotate":
			at := min(int(record.GetNote().GetStart()), len(text))
			text = text[:at] + string(record.GetNote().GetMarker()) + text[at:]
		}
	}
	return text, nil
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
