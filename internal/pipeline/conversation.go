package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// unnamedSession stands for that of a request with no id and no history.
const unnamedSession = "unnamed"

// errDryRun ends a transaction without its commit.
var errDryRun = errors.New("a dry run")

var waysBack = map[llm.WayBack]marker.WayBack{
	llm.AskAgain: marker.ByAsking, llm.Shell: marker.ByCommand, llm.ExpandTool: marker.ByTool,
}

// Rewritten is the answer to [Pipeline.TransformConversation].
type Rewritten struct {
	Standing
	// Rewrites has each message that must go otherwise than the caller sent it before, or,
	// if the caller did not say, otherwise than it is.
	Rewrites []llm.Rewrite
	// Batch is set if it takes the place of the caller's.
	Batch *llm.Batch
	// Session is the one that the request was recorded under, if any.
	Session string
	// TokensIn and TokensOut are those of the messages that this request decided.
	TokensIn, TokensOut int
	// ChangedHistory means that a message goes otherwise than before at the same place.
	ChangedHistory bool
}

// TransformConversation rewrites a whole request. relayed means that the caller is a proxy,
// so that a plugin may have handled the results already.
func (p *Pipeline) TransformConversation(
	ctx context.Context, target Target, c llm.Conversation, relayed bool,
) (Rewritten, error) {
	identities := c.Identities()
	name := c.Name(identities)
	// Until the model has spoken there is no result, and nothing was sent before.
	hasHistory := name != "" && !c.Partial
	target.Session = cmp.Or(target.Session, name, unnamedSession)
	s, err := p.newScope(target)
	if err != nil {
		return Rewritten{}, err
	}
	messages, err := messagesOf(c, identities)
	if err != nil {
		return Rewritten{}, err
	}
	if !hasHistory || relayed && p.wasHandled(target.Tenant, messages) {
		return p.onlyRedact(s, messages)
	}
	if err := prepareNew(ctx, s, c, messages); err != nil {
		return Rewritten{}, err
	}

	var rewritten Rewritten
	var sent []message
	err = p.transact(ctx, s.header, func(t *txn) (err error) {
		in, done := p.newIntake(ctx, t, s, nil)
		defer done()
		sent = slices.Clone(messages)
		rewritten, err = p.rewrite(ctx, in, c, sent)
		if err == nil && c.DryRun {
			return errDryRun
		}
		return err
	})
	switch {
	case errors.Is(err, errDryRun):
		return Rewritten{Standing: rewritten.Standing, Rewrites: rewritten.Rewrites, Batch: rewritten.Batch}, nil
	case err != nil:
		return Rewritten{}, err
	case !relayed:
		p.noteHandled(target.Tenant, sent)
	}
	p.announceText(ctx, s, rewritten.Standing)
	return rewritten, nil
}

// prepareNew runs the stages that need no lock on each message that may be new.
func prepareNew(ctx context.Context, s *scope, c llm.Conversation, messages []message) error {
	for i := c.Answered(); i < len(messages); i++ {
		m := &messages[i]
		isUser := m.Kind == llm.User
		if m.HasSent || !m.MayChange() || isUser && len(recalledParts(m.Blocks, s.config.Messages.Tags)) == 0 {
			continue
		}
		result := Result{Tool: m.Tool, CallID: m.CallID, Arguments: m.Arguments, Blocks: m.Blocks, IsError: m.IsError}
		if checkResult(result) != nil {
			// It goes whole, and the rest of the request is still rewritten.
			continue
		}
		j := newJob(s, result)
		j.origin = m.origin()
		j.wayBack = waysBack[c.WayBack]
		if isUser {
			j.isMessage = true
			j.call.Tool, j.call.Label = "message", ""
		}
		if c.MayBeCleared {
			j.reason = stored.MayBeCleared
		}
		if err := runStages(ctx, j); err != nil {
			return err
		}
		m.job = j
	}
	return nil
}

// rewrite settles how each message goes, and records that.
func (p *Pipeline) rewrite(ctx context.Context, in *intake, c llm.Conversation, messages []message) (Rewritten, error) {
	t := in.txn
	m, err := newMeter(ctx, t, in.scope)
	if err != nil {
		return Rewritten{}, err
	}
	t.sources.trim(&t.ledger)
	if err := replayEarlier(ctx, in, messages); err != nil {
		return Rewritten{}, err
	}
	if err := p.redactUndecided(in.scope, messages); err != nil {
		return Rewritten{}, err
	}
	batching := newBatching(in, c, messages)
	if err := batching.replay(ctx); err != nil {
		return Rewritten{}, err
	}
	firstNew := slices.IndexFunc(messages, func(m message) bool { return m.job != nil })
	if firstNew < 0 {
		firstNew = len(messages)
	}
	holdMessages(in, messages[:firstNew])
	if err := batching.advance(ctx); err != nil {
		return Rewritten{}, err
	}
	if _, err := renewMarkers(ctx, t); err != nil {
		return Rewritten{}, err
	}
	if c.FirstVisible > 0 {
		t.horizon = min(t.horizon, tokensOf(messages[min(c.FirstVisible, firstNew):firstNew]))
	}
	for i := firstNew; i < len(messages); i++ {
		if err := addMessage(ctx, in, m, &messages[i]); err != nil {
			return Rewritten{}, err
		}
	}
	recordPlaces(t, messages)
	rewritten := outcomeOf(messages)
	rewritten.Session, rewritten.Standing = t.key.Session.ID, m.standing(nil)
	rewritten.Batch = batching.outcome()
	return rewritten, nil
}

// holdMessages makes these the context's only texts.
func holdMessages(in *intake, messages []message) {
	listed := make([]Shown, len(messages))
	for i, m := range messages {
		listed[i] = Shown{Kind: stored.Kind(m.Kind), CallID: m.CallID, Digest: m.digest}
	}
	items := in.holdKnown(listed)
	for i := range messages {
		if items[i] == nil {
			items[i] = in.addText(messages[i].shown(), nil)
		}
		messages[i].item = items[i].Item
	}
	in.hold(items)
}

// addMessage adds a message to the end of the context. A new one is decided first, and is a
// source for the next at once, since both are in the same request.
func addMessage(ctx context.Context, in *intake, meter *meter, m *message) error {
	t := in.txn
	if m.job == nil {
		m.item = in.addText(m.shown(), nil).Item
		return nil
	}
	j := *m.job
	j.txn, j.meter = t, meter
	if t.textRefused != stored.NoReason {
		// What cannot be stored could not be sent the same way again.
		j.setBase(j.base)
	}
	chargeCommand(ctx, &j)
	item, err := decide(ctx, &j)
	if err != nil {
		return err
	}
	in.confirm(t.ledger.Pending()[len(t.ledger.Pending())-1])
	m.item = item
	m.send(j.best.blocks.asReplied(item.Reply))
	return nil
}

func recordPlaces(t *txn, messages []message) {
	places := &stored.Places{}
	for _, m := range messages {
		if m.MayChange() && m.beneath == nil && t.ledger.SentAt(m.identity.Place) != m.item {
			places.Append(m.identity.Place, m.item.Number)
		}
	}
	if len(places.Numbers) > 0 {
		t.apply(stored.Place(places))
	}
}

func outcomeOf(messages []message) Rewritten {
	var rewritten Rewritten
	for i, m := range messages {
		if m.beneath != nil {
			// The caller keeps this apart from the batch.
			m.send(m.beneath)
		}
		if m.job != nil {
			rewritten.TokensIn += int(m.item.GetReply().GetTokensIn())
			rewritten.TokensOut += int(m.item.GetTokens())
		}
		if m.digestBefore != nil && !slices.Equal(m.digestBefore, m.digest) {
			rewritten.ChangedHistory = true
		}
		if !slices.Equal(m.outgoing, m.asCallerHasIt()) {
			rewrite := llm.Rewrite{Index: i, Private: m.item.GetSecret()}
			if m.isRewritten() {
				rewrite.Blocks = m.outgoing
			}
			rewritten.Rewrites = append(rewritten.Rewrites, rewrite)
		}
	}
	return rewritten
}

func tokensOf(messages []message) (tokens int64) {
	for _, m := range messages {
		tokens += int64(m.item.GetTokens())
	}
	return tokens
}

// onlyRedact answers a request that is not ours to fold. It records nothing.
func (p *Pipeline) onlyRedact(s *scope, messages []message) (Rewritten, error) {
	if err := p.redactUndecided(s, messages); err != nil {
		return Rewritten{}, err
	}
	rewritten := outcomeOf(messages)
	rewritten.Redacting = s.config.Redact.Enabled
	for i := range rewritten.Rewrites {
		// Its call has not been examined, so it may come from a credential file.
		rewritten.Rewrites[i].Private = messages[rewritten.Rewrites[i].Index].Kind == llm.Result
	}
	return rewritten, nil
}

func (p *Pipeline) wasHandled(tenant string, messages []message) bool {
	return slices.ContainsFunc(messages, func(m message) bool {
		return m.Kind == llm.Result && p.handled.has(tenant, m.CallID, m.identity.Text[:])
	})
}

func (p *Pipeline) noteHandled(tenant string, messages []message) {
	for _, m := range messages {
		if m.Kind == llm.Result && m.job != nil {
			p.handled.note(tenant, m.CallID, m.digest)
		}
	}
}
