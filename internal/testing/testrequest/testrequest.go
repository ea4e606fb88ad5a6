// Package testrequest makes whole requests in the form of Anthropic's Messages.
package testrequest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/text/marker"
)

// Path is that of every request here.
const Path = "/v1/messages"

type object = map[string]any

// File is large enough to be folded and retired, and shares no line with a file of another name.
func File(name string) string {
	var text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, "%s%d := measure(%s, %d)\n", name, i, name, i*7919%1009)
	}
	return text.String()
}

// Body is a prompt, and then a call for each result. Its model has the expand tool.
func Body(model string, results ...string) []byte {
	messages := []object{{"role": "user", "content": "Fix it."}}
	for i, result := range results {
		id := fmt.Sprint("toolu_", i)
		call := object{"type": "tool_use", "id": id, "name": "read", "input": object{"path": fmt.Sprint(i, ".go")}}
		answer := object{"type": "tool_result", "tool_use_id": id, "content": result}
		messages = append(messages,
			object{"role": "assistant", "content": []object{call}}, object{"role": "user", "content": []object{answer}})
	}
	tools := []json.RawMessage{[]byte(marker.Definition)}
	body, _ := json.Marshal(object{"model": model, "tools": tools, "messages": messages}) // all of it is JSON
	return body
}

// Conversation returns three requests. The first reads text, and the second reads it again. The
// third comes many calls later and to another model, so if retiring is on a batch goes in it.
func Conversation(text string) [][]byte {
	later := append([]string{text, text}, slices.Repeat([]string{"ok"}, 12)...)
	return [][]byte{Body("gpt-5", text), Body("gpt-5", text, text), Body("gpt-5-mini", later...)}
}

// Send passes a body through the service as a caller without a journal does.
func Send(
	ctx context.Context, service ibidv1.ConversationServiceClient, session string, body []byte,
) (*ibidv1.TransformConversationResponse, error) {
	given := &ibidv1.ProviderRequest{Path: Path, Body: body}
	return service.TransformConversation(ctx, &ibidv1.TransformConversationRequest{
		Session: session, CanRefuse: true,
		Request: &ibidv1.TransformConversationRequest_ProviderRequest{ProviderRequest: given},
	})
}
