package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/sent"
	"github.com/ibid/ibid/internal/text/view"
)

func journalIn(dir home.Dir) *sent.Journal {
	if dir == "" {
		return sent.New("")
	}
	return sent.New(dir.Sent())
}

// rewrite returns the blocks of each message that must go otherwise than it is. about names
// the session. It fills in the messages' Sent.
func (c *Client) rewrite(ctx context.Context, about Request, whole llm.Conversation) ([]llm.Rewrite, Outcome) {
	identities := whole.Identities()
	name := whole.Name(identities)
	hasHistory := name != "" && !whole.Partial
	if hasHistory {
		c.journal.Recall(name, whole.Messages, identities)
	}
	if whole.EndsWithPrompt() {
		c.awaitBills()
	}
	answer, outcome := c.askAbout(ctx, about, whole)
	if outcome.BlockReason != "" {
		return nil, outcome
	}
	if outcome.Err != nil {
		c.noteMiss(outcome.Err)
		outcome.Withheld = c.failsClosed()
	}
	if outcome.Withheld {
		return nil, outcome
	}
	rewrites, entries := settle(whole.Messages, identities, answer)
	if hasHistory && !whole.DryRun {
		// If the disk refuses, this process and the service still know how the request went.
		_ = c.journal.Record(name, cmp.Or(identifier(about.Session), name), entries, outcome.Err != nil)
	}
	return rewrites, outcome
}

// settle lays the service's answer, which may be empty, over what was sent before. It returns
// the rewrites, and what the journal lacks.
func settle(
	messages []llm.Message, identities []llm.Identity, answer map[int]llm.Rewrite,
) (rewrites []llm.Rewrite, entries []sent.Entry) {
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
			entries = append(entries, sent.Entry{Place: place, Blocks: bytesOfBlocks(rewrite.Blocks)})
		}
	}
	return rewrites, entries
}

// askAbout returns the service's rewrites by their message's index.
func (c *Client) askAbout(ctx context.Context, about Request, whole llm.Conversation) (map[int]llm.Rewrite, Outcome) {
	response, err := call(ctx, c, c.conversations.TransformConversation, &ibidv1.TransformConversationRequest{
		Session: identifier(about.Session), Context: identifier(about.Context), Settings: c.settings, Relayed: about.Relayed,
		CanRefuse: true,
		Request:   &ibidv1.TransformConversationRequest_Conversation{Conversation: conversationOnWire(whole)},
	})
	if err != nil {
		return nil, Outcome{Err: err}
	}
	if reason := response.GetBlockReason(); reason != "" {
		return nil, Outcome{Withheld: true, BlockReason: reason, Err: errors.New(reason)}
	}
	answer := map[int]llm.Rewrite{}
	for _, given := range response.GetRewrites() {
		rewrite := llm.Rewrite{Index: int(given.GetIndex()), Private: given.GetPrivate()}
		for _, block := range given.GetBlocks() {
			rewrite.Blocks = append(rewrite.Blocks, string(block))
		}
		isListed := rewrite.Index >= 0 && rewrite.Index < len(whole.Messages)
		if !isListed || !slices.Contains([]int{0, len(whole.Messages[rewrite.Index].Blocks)}, len(rewrite.Blocks)) {
			return nil, Outcome{Err: fmt.Errorf("the service's rewrite of message %d does not fit it", rewrite.Index)}
		}
		answer[rewrite.Index] = rewrite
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
	}
	for i, m := range whole.Messages {
		conversation.Messages[i] = &ibidv1.Message{
			Kind: ibidv1.ItemKind(m.Kind), CallId: identifier(m.CallID), Tool: validUTF8(m.Tool), Arguments: m.Arguments,
			Blocks: bytesOfBlocks(m.Blocks), IsError: m.IsError, Fixed: m.Fixed,
		}
		if m.HasSent {
			conversation.Messages[i].Sent = &ibidv1.Sent{Blocks: bytesOfBlocks(m.Sent)}
		}
	}
	return conversation
}

func bytesOfBlocks(blocks []string) [][]byte {
	var converted [][]byte
	for _, block := range blocks {
		converted = append(converted, view.Bytes(block))
	}
	return converted
}
