//go:build unix

package client_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/clienttest"
)

func TestTheScenariosOfAllClients(t *testing.T) {
	clienttest.Run(t, func(t *testing.T, options clienttest.Options) clienttest.Client {
		c, err := client.New(client.Options{
			Home: options.Home, Binary: options.Binary, Timeout: options.Timeout(), Redact: options.Redact, ManualConfirm: true,
			Remote: client.Remote{Address: options.Address, Token: options.Token, CAFile: options.CA},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { c.Close() })
		return scenarioClient{t, c, c.Context("s", client.MainContext)}.answer
	})
}

type scenarioClient struct {
	t      *testing.T
	client *client.Client
	reader *client.Context
}

func oneArgument(name, value string) []byte {
	arguments, _ := json.Marshal(map[string]string{name: value})
	return arguments
}

func (s scenarioClient) answer(request clienttest.Request) clienttest.Answer {
	ctx := s.t.Context()
	switch request.Op {
	case clienttest.Transform:
		s.restore(request.History)
		result := request.Result
		reply := s.reader.TransformToolResult(ctx, client.ToolResult{Tool: "read", CallID: result.ID, Arguments: oneArgument("path", result.ID), Text: result.Text})
		return clienttest.Answer{Texts: reply.Blocks, Failed: reply.Err != nil, Fill: reply.Budget.Fill}
	case clienttest.Restore:
		return clienttest.Answer{Texts: s.restore(request.History)}
	case clienttest.Rewrite:
		return s.rewrite(request.History)
	case clienttest.Check:
		verdict := s.reader.CheckToolCall(ctx, client.ToolCall{Tool: "write", Arguments: oneArgument("text", request.Text)})
		return clienttest.Answer{Refused: verdict.BlockReason != ""}
	}
	expansion, err := s.client.Expand(ctx, request.Text, client.Selection{Fence: true})
	return clienttest.Answer{Texts: []string{expansion.Text}, Failed: err != nil}
}

func (s scenarioClient) restore(history []clienttest.Result) (texts []string) {
	var items []client.Item
	for _, result := range history {
		items = append(items, client.Item{Tool: "read", CallID: result.ID, Arguments: oneArgument("path", result.ID), Text: result.Text})
	}
	holding, _ := s.reader.Holds(s.t.Context(), items)
	for _, result := range history {
		for _, orphan := range holding.Orphans {
			result.Text = strings.ReplaceAll(result.Text, orphan.Marker, orphan.Text)
		}
		texts = append(texts, result.Text)
	}
	return texts
}

func (s scenarioClient) rewrite(history []clienttest.Result) clienttest.Answer {
	messages := []client.Message{{Kind: client.KindUserMessage, Blocks: []string{"Look."}}}
	for _, result := range history {
		messages = append(messages,
			client.Message{Kind: client.KindToolInput, CallID: result.ID, Tool: "read", Arguments: oneArgument("path", result.ID)},
			client.Message{Kind: client.KindResult, CallID: result.ID, Blocks: []string{result.Text}})
	}
	sent, outcome := s.client.TransformConversation(s.t.Context(), client.Conversation{Session: "s", Messages: messages, WayBack: client.ByExpandTool})
	answer := clienttest.Answer{Refused: outcome.Withheld, Failed: outcome.Err != nil, Fill: outcome.Budget.Fill}
	for _, message := range sent {
		if message.Kind == client.KindResult {
			answer.Texts = append(answer.Texts, message.Blocks...)
		}
	}
	return answer
}
