package client_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

const messagesPath = "/v1/messages"

type object = map[string]any

// turn is a user's message, or else the model's call and its result.
type turn struct {
	id, command, text string
	// signature binds the model's thinking to what it was sent before this turn.
	signature string
}

// bodyOf is a request to Anthropic's Messages.
func bodyOf(history []turn) []byte {
	var messages []object
	for _, t := range history {
		if t.id == "" {
			messages = append(messages, object{"role": "user", "content": t.text})
			continue
		}
		var written []object
		if t.signature != "" {
			written = append(written, object{"type": "thinking", "thinking": "Hm.", "signature": t.signature})
		}
		written = append(written, object{"type": "tool_use", "id": t.id, "name": "bash", "input": object{"command": t.command}})
		messages = append(messages,
			object{"role": "assistant", "content": written},
			object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": t.id, "content": t.text}}})
	}
	tools := []object{{"name": "bash"}, {"name": "ibid_expand"}}
	body, _ := json.Marshal(object{"model": "m", "tools": tools, "messages": messages})
	return body
}

// provider reads requests with no code of ibid's. It checks each thinking block against what
// came before it, and keeps a cache of the prefixes that it has been sent.
type provider struct{ cached map[string]bool }

type received struct {
	// texts has one for each turn, and prefixes the hash of all up to the end of that turn.
	texts, prefixes []string
	// cachedTurns is how many of the first turns were read from the cache.
	cachedTurns int
}

func (p *provider) receive(body []byte) (received, error) {
	var request struct {
		Messages []struct{ Content json.RawMessage }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return received{}, err
	}
	var got received
	prefix := ""
	for _, message := range request.Messages {
		var text string
		var blocks []struct{ Type, Signature, Content, ID string }
		if json.Unmarshal(message.Content, &text) != nil && json.Unmarshal(message.Content, &blocks) != nil {
			return got, fmt.Errorf("bad content: %s", message.Content)
		}
		if len(blocks) > 0 && blocks[0].Signature != "" && blocks[0].Signature != prefix {
			return got, fmt.Errorf("the thinking of turn %d is bound to a different conversation", len(got.texts))
		}
		if len(blocks) > 0 && blocks[0].Type != "tool_result" {
			prefix = hashOf(prefix, blocks[len(blocks)-1].ID)
			continue
		}
		if len(blocks) > 0 {
			text = blocks[0].Content
		}
		prefix = hashOf(prefix, text)
		got.texts, got.prefixes = append(got.texts, text), append(got.prefixes, prefix)
		if p.cached[prefix] {
			got.cachedTurns = len(got.texts)
		}
	}
	p.cached[prefix] = true
	return got, nil
}

func hashOf(prefix, text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(prefix+text))) }
