package pipeline

import (
	"fmt"
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/internal/text/view"
)

// message is one message of a whole request, and how it will be sent.
type message struct {
	llm.Message
	identity llm.Identity
	// job is set for a new message, which this request decides.
	job *job

	// outgoing is the blocks to send, and digest is that of their text.
	outgoing blocks
	digest   []byte
	// beneath is set if a batch has changed outgoing, and is the blocks that it would be without.
	beneath blocks
	// digestBefore is that of how it was sent at this same place before, if that is known.
	digestBefore []byte
	// formerDigests are those that it had before markers in it got their text back.
	formerDigests [][]byte
	// item is set once the context holds the message.
	item *stored.Item
}

// messagesOf starts each message as the caller has it, and tells each result of its call.
func messagesOf(c llm.Conversation, identities []llm.Identity) ([]message, error) {
	if c.Batch != nil && !c.Batch.Fits(c.Messages) {
		return nil, fmt.Errorf("%w: the batch does not fit the messages", ErrInvalid)
	}
	messages := make([]message, len(c.Messages))
	calls := map[string]llm.Message{}
	for i, given := range c.Messages {
		switch {
		case given.Kind == llm.Call:
			calls[given.CallID] = given
		case given.Kind == llm.Result && given.Tool == "":
			given.Tool, given.Arguments = calls[given.CallID].Tool, calls[given.CallID].Arguments
		}
		given.HasSent = given.HasSent && given.MayChange()
		if given.HasSent && len(given.Sent) > 0 && len(given.Sent) != len(given.Blocks) {
			const mismatch = "%w: message %d has %d blocks, and is said to have been sent as %d"
			return nil, fmt.Errorf(mismatch, ErrInvalid, i, len(given.Blocks), len(given.Sent))
		}
		m := &messages[i]
		m.Message, m.identity = given, identities[i]
		m.send(m.asCallerHasIt())
		if m.HasSent {
			m.digestBefore = m.digest
		}
	}
	return messages, nil
}

// asCallerHasIt returns the blocks that the caller will send unless it is told otherwise.
func (m *message) asCallerHasIt() blocks {
	if m.HasSent && len(m.Sent) > 0 {
		return m.Sent
	}
	return m.Blocks
}

func (m *message) send(content blocks) {
	m.outgoing = content
	m.digest = m.identity.Text[:]
	if m.isRewritten() {
		m.digest = digestOf(view.Bytes(content.joined()))
	}
}

// sendInBatch lays a batch's text over the message.
func (m *message) sendInBatch(content blocks) {
	if m.beneath == nil {
		m.beneath = m.outgoing
	}
	// Later markers may name a restored message as it was, and a retired one is no source.
	m.formerDigests = m.digests()
	if marker.Retires(content.joined()) {
		m.formerDigests = nil
	}
	m.send(content)
}

func (m *message) isRewritten() bool { return !slices.Equal(m.outgoing, m.Blocks) }

// markerIDs returns those of the markers that ibid put in, and not of any that the text only quotes.
func (m *message) markerIDs() []string {
	if !m.isRewritten() {
		return nil
	}
	quoted := marker.IDs(blocks(m.Blocks).joined())
	isQuoted := func(id string) bool { return slices.Contains(quoted, id) }
	return slices.DeleteFunc(marker.IDs(m.outgoing.joined()), isQuoted)
}

// origin copies the hashes. A slice of the message's own would keep the whole request in
// memory for as long as the item is held.
func (m *message) origin() *stored.Origin {
	origin := &stored.Origin{Content: slices.Clone(m.identity.Content[:])}
	for _, digest := range m.formerDigests {
		origin.FormerDigests = append(origin.FormerDigests, slices.Clone(digest))
	}
	return origin
}

// shown describes the message as it is sent.
func (m *message) shown() Shown {
	text := m.outgoing.joined()
	if m.Kind == llm.Call {
		text = m.Text()
	}
	shown := Shown{
		Kind: stored.Kind(m.Kind), CallID: m.CallID, Tool: m.Tool, Arguments: m.Arguments,
		Text: append([]byte{}, text...), isError: m.IsError, fixed: m.Fixed,
	}
	if m.MayChange() {
		shown.origin = m.origin()
		shown.markerIDs = m.markerIDs()
	}
	if m.isRewritten() {
		shown.origin.BlockSizes = m.outgoing.sizes()
	}
	return shown
}
