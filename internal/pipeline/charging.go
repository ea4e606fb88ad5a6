package pipeline

import (
	"context"
	"log/slog"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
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
func (p *Pipeline) recordExpansion(ctx context.Context, r *reference, request *ibidv1.ExpandRequest, text string) {
	wait := recordWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	if reader, ok := p.readers.Peek(r.Key); ok && len(reader.turn) > 0 {
		wait = 0
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("recording an expansion panicked", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTime)
		defer cancel()
		if err := p.writeExpansion(ctx, r, request, text); err != nil {
			slog.Warn("an expansion was not recorded", "error", err)
		}
	}()
	select {
	case <-done:
	case <-time.After(wait):
	}
}

func (p *Pipeline) writeExpansion(ctx context.Context, r *reference, request *ibidv1.ExpandRequest, text string) error {
	if err := touch(ctx, p.store, r.Key.Session.Tenant, p.now(), r); err != nil {
		return err
	}
	if request.GetUncharged() {
		return nil
	}
	counter, err := tokens.Load(r.span.GetEncoding())
	if err != nil {
		return err
	}
	expansion := &stored.Expansion{Id: r.ID, Tokens: uint32(counter.Count(text)), Unfenced: !request.GetFence()}
	return p.update(ctx, scope{key: r.Key}, func(u *update) error {
		u.apply(&stored.Change{Kind: &stored.Change_Expansion{Expansion: expansion}})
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

// chargeCommand charges the markers whose text r brings back from "ibid expand".
// To mention the command, or to send its output elsewhere, costs nothing.
func (u *update) chargeCommand(ctx context.Context, r *result) {
	if !r.call.Expansion || !expandCommand().Match(r.GetArguments()) {
		return
	}
	ids := idsIn(string(r.GetArguments()))
	references, err := loadReferences(ctx, u.store, u.key.Session.Tenant, ids)
	if err != nil {
		slog.Warn("an expansion was not recorded", "error", err)
		return
	}
	left := r.base.out.tokens
	for _, id := range ids {
		marker := references[id]
		if marker == nil || slices.Contains(u.prepaid, id) {
			continue
		}
		text, err := marker.text(ctx, u.store)
		text = dedup.Unescape(text, int(marker.span.GetEscapes()))
		if err != nil || !showsPartOf(r.base.text, text) {
			continue
		}
		// The command may have picked a few lines.
		size := min(u.counter.Count(text), left)
		left -= size
		expansion := &stored.Expansion{Id: id, Tokens: uint32(size)}
		u.apply(&stored.Change{Kind: &stored.Change_Expansion{Expansion: expansion}})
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
