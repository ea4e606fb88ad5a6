package pipeline

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/tokens"
)

// An expansion is charged once, and only if a model gets it. The expand tool is
// charged when it asks. "ibid expand" cannot know who runs it, so it asks to go
// uncharged, and is charged if its output comes by as a tool result.

const (
	// recordWait is the longest that an answer waits for its own record.
	recordWait = 500 * time.Millisecond
	// recordTime is how long the record may go on trying after the answer.
	recordTime = time.Minute
	// maxCommandIDs bounds the lookups for one command.
	maxCommandIDs = 64
	// A shorter line, such as "}", turns up in any output by chance.
	minTellingLine = 4
)

// recordExpansion renews the marker and charges its context. Neither a busy context
// nor a store that cannot be written may keep the text from the model, so the work
// goes on behind the answer if it has to.
func (p *Pipeline) recordExpansion(ctx context.Context, m *issued, selection Selection, text string) {
	wait := recordWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	if p.isBusy(m.Key) {
		wait = 0
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer logPanic("recording an expansion")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTime)
		defer cancel()
		if err := p.writeExpansion(ctx, m, selection, text); err != nil {
			slog.Warn("an expansion was not recorded", "error", err)
		}
	}()
	select {
	case <-done:
	case <-time.After(wait):
	}
}

func (p *Pipeline) writeExpansion(ctx context.Context, m *issued, selection Selection, text string) error {
	if err := touch(ctx, p.store, m.Key.Session.Tenant, p.now(), m); err != nil {
		return err
	}
	if selection.Uncharged {
		return nil
	}
	counter, err := tokens.Load(m.reference.GetEncoding())
	if err != nil {
		return err
	}
	expansion := &stored.Expansion{
		Id: m.ID, Tokens: uint32(counter.Count(text)), Unfenced: !selection.Fence, Retired: m.reference.GetRetired(),
	}
	return p.transact(ctx, header{key: m.Key}, func(t *txn) error {
		t.apply(stored.Expand(expansion))
		return nil
	})
}

// prepaid lists the markers that were fetched without a fence since the latest reply.
// The first release's "ibid expand" is charged that way, so its output is not charged again.
type prepaid []string

func (p *prepaid) follow(changes ...*stored.Change) {
	for _, change := range changes {
		if expansion := change.GetExpansion(); expansion.GetUnfenced() && len(*p) < maxCommandIDs {
			*p = append(*p, expansion.GetId())
		}
		if change.GetAdd().GetReply() != nil {
			*p = nil
		}
	}
}

var (
	// expandCommand allows for the ways in which a shell or a list of arguments quotes the two words.
	expandCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bibid(?:\.exe)?[\s"',\\]+expand\b`)
	})
	digitRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
)

// chargeCommand charges the markers whose text the result brings back from "ibid expand".
// To mention the command, or to send its output elsewhere, costs nothing.
func chargeCommand(ctx context.Context, j *job) {
	t := j.txn
	if !j.call.Expansion || !expandCommand().Match(j.Arguments) {
		return
	}
	ids := idsIn(string(j.Arguments))
	markers, err := loadMarkers(ctx, t.store, t.key.Session.Tenant, ids)
	if err != nil {
		slog.Warn("an expansion was not recorded", "error", err)
		return
	}
	left := j.base.out.tokens
	for _, id := range ids {
		m := markers[id]
		if m == nil || slices.Contains(t.prepaid, id) {
			continue
		}
		text, err := m.text(ctx, t.store)
		if err != nil || !showsPartOf(j.base.text, text) {
			continue
		}
		// The command may have picked a few lines.
		size := min(j.scope.counter.Count(text), left)
		left -= size
		expansion := &stored.Expansion{Id: id, Tokens: uint32(size), Retired: m.reference.GetRetired()}
		t.apply(stored.Expand(expansion))
	}
}

// idsIn returns the numbers in a command that may be marker ids, each once.
func idsIn(command string) (ids []string) {
	for _, digits := range digitRuns().FindAllString(command, -1) {
		fits := len(digits) >= dedup.IDDigits && len(digits) <= maxIDBytes
		if fits && len(ids) < maxCommandIDs && !slices.Contains(ids, digits) {
			ids = append(ids, digits)
		}
	}
	return ids
}

// showsPartOf reports whether output has text or a line of it, plain or inside a JSON string.
func showsPartOf(output, text string) bool {
	shows := func(part string) bool {
		part = strings.TrimSpace(part)
		if len(part) < minTellingLine {
			return false
		}
		return strings.Contains(output, part) || strings.Contains(output, jsonx.Encode(part))
	}
	return shows(text) || slices.ContainsFunc(strings.Split(text, "\n"), shows)
}
