package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/onwire"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/sent"
)

func journalIn(dir home.Dir) *sent.Journal {
	if dir == "" {
		return sent.New("")
	}
	return sent.New(dir.Sent())
}

// rewriting is how a whole request goes: with the blocks of each message that must go
// otherwise than it is, and with the batch, if there is one, laid over those.
type rewriting struct {
	rewrites []llm.Rewrite
	batch    *llm.Batch
}

// rewrite fills in the messages' Sent. about names the session.
func (c *Client) rewrite(ctx context.Context, about Request, whole llm.Conversation) (rewriting, Outcome) {
	identities := whole.Identities()
	name := whole.Name(identities)
	hasHistory := name != "" && !whole.Partial
	if hasHistory {
		whole.Batch = batchFrom(c.journal.Recall(name, whole.Messages, identities), whole)
	}
	if whole.EndsWithPrompt() {
		c.awaitBills()
	}
	answer, outcome := c.askAbout(ctx, about, whole)
	if outcome.BlockReason != "" {
		return rewriting{}, outcome
	}
	if outcome.Err != nil {
		c.noteMiss(outcome.Err)
		outcome.Withheld = c.failsClosed()
	}
	if outcome.Withheld {
		return rewriting{}, outcome
	}
	rewrites, entries := settle(whole.Messages, identities, answer.rewrites)
	if hasHistory && !whole.DryRun {
		session := cmp.Or(identifier(about.Session), name)
		// If the disk refuses, this process and the service still know how the request went.
		_ = c.journal.Record(name, session, entries, entryOf(answer.batch, identities), outcome.Err != nil)
	}
	return rewriting{rewrites: rewrites, batch: cmp.Or(answer.batch, whole.Batch)}, outcome
}

// batchFrom reads a batch as the journal keeps it. The service would refuse every request with a damaged one.
func batchFrom(message []byte, whole llm.Conversation) *llm.Batch {
	var kept ibidv1.Batch
	if message == nil || !whole.CanRetire || proto.Unmarshal(message, &kept) != nil {
		return nil
	}
	batch := onwire.ReadBatch(&kept)
	if !batch.Fits(whole.Messages) {
		return nil
	}
	return batch
}

func entryOf(batch *llm.Batch, identities []llm.Identity) *sent.Batch {
	if batch == nil {
		return nil
	}
	message, _ := proto.Marshal(onwire.Batch(batch)) // it has only numbers and bytes
	return &sent.Batch{Place: identities[batch.Last].Place[:], Message: message}
}

// settle lays the service's answer, which may be empty, over what was sent before. It returns
// the rewrites, and what the journal lacks.
func settle(
	messages []llm.Message, identities []llm.Identity, answered []llm.Rewrite,
) (rewrites []llm.Rewrite, entries []sent.Entry) {
	answer := map[int]llm.Rewrite{}
	for _, rewrite := range answered {
		answer[rewrite.Index] = rewrite
	}
	for i, m := range messages {
		if !m.MayChange() {
			continue
		}
		rewrite, isAnswered := answer[i]
		if !isAnswered {
			rewrite = llm.Rewrite{Index: i, Blocks: m.Sent}
		}
		if len(rewrite.Blocks) > 0 {
			rewrites = append(rewrites, rewrite)
		}
		place := identities[i].Place[:]
		switch {
		case rewrite.Private && m.HasSent:
			entries = append(entries, sent.Entry{Place: place, Withdrawn: true})
		case rewrite.Private:
		case isAnswered || !m.HasSent:
			entries = append(entries, sent.Entry{Place: place, Blocks: onwire.Blocks(rewrite.Blocks)})
		}
	}
	return rewrites, entries
}

// askAbout returns what the service would change of how the messages went before.
func (c *Client) askAbout(ctx context.Context, about Request, whole llm.Conversation) (rewriting, Outcome) {
	settings := proto.CloneOf(c.settings)
	settings.Model = validUTF8(whole.Model)
	response, err := call(ctx, c, c.conversations.TransformConversation, &ibidv1.TransformConversationRequest{
		Session: identifier(about.Session), Context: identifier(about.Context), Settings: settings, Relayed: about.Relayed,
		CanRefuse: true,
		Request:   &ibidv1.TransformConversationRequest_Conversation{Conversation: conversationOnWire(whole)},
	})
	if err != nil {
		return rewriting{}, Outcome{Err: err}
	}
	if reason := response.GetBlockReason(); reason != "" {
		return rewriting{}, Outcome{Withheld: true, BlockReason: reason, Err: errors.New(reason)}
	}
	answer := rewriting{onwire.ReadRewrites(response.GetRewrites()), onwire.ReadBatch(response.GetBatch())}
	for _, rewrite := range answer.rewrites {
		isListed := rewrite.Index >= 0 && rewrite.Index < len(whole.Messages)
		if !isListed || !slices.Contains([]int{0, len(whole.Messages[rewrite.Index].Blocks)}, len(rewrite.Blocks)) {
			return rewriting{}, Outcome{Err: fmt.Errorf("the service's rewrite of message %d does not fit it", rewrite.Index)}
		}
	}
	if answer.batch != nil && !answer.batch.Fits(whole.Messages) {
		return rewriting{}, Outcome{Err: errors.New("the service's batch does not fit the messages")}
	}
	return answer, Outcome{
		Session: response.GetSession(), TokensIn: int(response.GetTokensIn()), TokensOut: int(response.GetTokensOut()),
		Budget: budgetOf(response.GetBudget()), ChangedHistory: response.GetChangedHistory(),
	}
}

func conversationOnWire(whole llm.Conversation) *ibidv1.Conversation {
	conversation := &ibidv1.Conversation{
		Messages: make([]*ibidv1.Message, len(whole.Messages)),
		WayBack:  ibidv1.WayBack(whole.WayBack), FirstVisible: clampUint32(whole.FirstVisible),
		MayBeCleared: whole.MayBeCleared, Partial: whole.Partial, DryRun: whole.DryRun,
		CanRetire: whole.CanRetire, Batch: onwire.Batch(whole.Batch),
	}
	for i, m := range whole.Messages {
		conversation.Messages[i] = &ibidv1.Message{
			Kind: ibidv1.ItemKind(m.Kind), CallId: identifier(m.CallID), Tool: validUTF8(m.Tool), Arguments: m.Arguments,
			Blocks: onwire.Blocks(m.Blocks), IsError: m.IsError, Fixed: m.Fixed,
		}
		if m.HasSent {
			conversation.Messages[i].Sent = &ibidv1.Sent{Blocks: onwire.Blocks(m.Sent)}
		}
	}
	return conversation
}
