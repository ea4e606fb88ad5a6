package llm

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/text/view"
)

// Hash is the first half of a SHA-256. Stores and clients keep these, so the way that
// they are made must never change.
type Hash [sha256.Size / 2]byte

// Identity is what a message is known by. Hosts repeat call ids, fork and rewind, so an
// id alone says nothing.
type Identity struct {
	// Text is the hash of the message's text alone.
	Text Hash
	// Content adds its kind, its call id and the sizes of its blocks.
	Content Hash
	// Place adds every message before it.
	Place Hash
}

// Text returns a message's blocks joined by newlines, or a call's arguments. Those are
// in one fixed layout, since hosts write them anew when they resume.
func (m Message) Text() string {
	if m.Kind != Call {
		return strings.Join(m.Blocks, "\n")
	}
	arguments := jsontext.Value(slices.Clone(m.Arguments))
	if arguments.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) != nil {
		return string(m.Arguments)
	}
	return string(arguments)
}

// Identities returns one for each message.
func (c Conversation) Identities() []Identity {
	identities := make([]Identity, len(c.Messages))
	var place Hash
	var buffer []byte
	for i, m := range c.Messages {
		text := hashOf(view.Bytes(m.Text()))

		buffer = append(buffer[:0], text[:]...)
		buffer = binary.AppendUvarint(buffer, uint64(m.Kind))
		buffer = binary.AppendUvarint(buffer, uint64(len(m.Blocks)))
		for _, block := range m.Blocks {
			buffer = binary.AppendUvarint(buffer, uint64(len(block)))
		}
		content := hashOf(append(buffer, m.CallID...))

		place = hashOf(append(append(buffer[:0], place[:]...), content[:]...))
		identities[i] = Identity{Text: text, Content: content, Place: place}
	}
	return identities
}

// Name names a conversation whose host gives it no id, by its messages up to the model's
// first. Its forks share the name. It is empty until the model has spoken.
func (c Conversation) Name(identities []Identity) string {
	first := slices.IndexFunc(c.Messages, Message.ByModel)
	if first < 0 {
		return ""
	}
	return "request-" + hex.EncodeToString(identities[first].Place[:8])
}

func hashOf(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:len(Hash{})])
}
