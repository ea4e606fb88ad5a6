//go:build unix

package hosttest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// responsesItem is one item of a request in OpenAI's Responses protocol.
type responsesItem struct {
	Type, Role, Name, Namespace string
	CallID                      string `json:"call_id"`
	Arguments, Input            string
	Content, Output             responsesParts
	Encrypted                   string `json:"encrypted_content"`
	Tools                       []responsesTool
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              any
	Tools                   []responsesTool
}

// responsesParts is a string, or a list of parts.
type responsesParts []string

func (p *responsesParts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*p = responsesParts{""}
		return json.Unmarshal(data, &(*p)[0])
	}
	var parts []struct {
		Text string
		// Codex hands a sub-agent its task in such a part, which only a real model encrypts.
		Encrypted string `json:"encrypted_content"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*p = append(*p, part.Text+part.Encrypted)
	}
	return err
}

func (p responsesParts) text() string { return strings.Join(p, "\n") }

func parseResponses(body []byte) (*Request, error) {
	var wire struct {
		Instructions string
		Tools        []responsesTool
		Input        []responsesItem
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	r := &Request{Raw: body, Items: []Item{{Role: RoleSystem, Text: wire.Instructions}}}
	r.addResponsesTools("", wire.Tools)
	for _, item := range wire.Input {
		r.addResponsesItem(item)
	}
	return r, nil
}

func (r *Request) addResponsesItem(item responsesItem) {
	switch item.Type {
	case "additional_tools":
		r.addResponsesTools("", item.Tools)
	case "message", "":
		role := strings.Replace(item.Role, "developer", RoleSystem, 1)
		r.Items = append(r.Items, Item{Role: role, Text: item.Content.text()})
	case "agent_message":
		r.Items = append(r.Items, Item{Role: RoleUser, Text: item.Content.text()})
	case "reasoning":
		r.Signatures = append(r.Signatures, item.Encrypted)
	case "function_call", "custom_tool_call":
		call := Item{Role: RoleCall, CallID: item.CallID, Tool: item.Name, Text: item.Arguments + item.Input}
		r.Items = append(r.Items, call)
	case "function_call_output", "custom_tool_call_output":
		r.Items = append(r.Items, Item{Role: RoleResult, CallID: item.CallID, Text: item.Output.text()})
	case "compaction_trigger":
		r.compacts = true
	}
}

func (r *Request) addResponsesTools(namespace string, tools []responsesTool) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			r.addResponsesTools(tool.Name+".", tool.Tools)
			continue
		}
		r.Tools = append(r.Tools, namespace+tool.Name)
		r.definitions = append(r.definitions, encode(tool))
	}
}

// writeResponses always streams.
func writeResponses(w http.ResponseWriter, request *Request, answer Answer) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
	}
	response := object{"id": "resp_" + rand.Text(), "object": "response", "output": []object{}}
	send("response.created", object{"response": response})
	items := responsesOutput(request, answer)
	for i, item := range items {
		send("response.output_item.added", object{"output_index": i, "item": item})
		send("response.output_item.done", object{"output_index": i, "item": item})
	}
	response["status"] = "completed"
	response["output"] = items
	response["usage"] = answer.bill.asOpenAI("input", "output")
	send("response.completed", object{"response": response})
}

func responsesOutput(request *Request, answer Answer) []object {
	if request.compacts {
		return []object{{"type": "compaction", "encrypted_content": answer.Text}}
	}
	items := []object{{
		"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{}, "encrypted_content": signatureOf(request),
	}}
	if answer.Text != "" {
		items = append(items, object{
			"type": "message", "id": "msg_" + rand.Text(), "role": "assistant",
			"content": []object{{"type": "output_text", "text": answer.Text}},
		})
	}
	for _, call := range answer.Calls {
		items = append(items, responsesCall(call))
	}
	return items
}

// responsesCall takes what stands before a dot in the tool's name for its namespace.
func responsesCall(call *Call) object {
	item := object{"call_id": call.ID, "name": call.Tool, "status": "completed"}
	if namespace, name, found := strings.Cut(call.Tool, "."); found {
		item["namespace"] = namespace
		item["name"] = name
	}
	if call.Input != "" {
		item["type"] = "custom_tool_call"
		item["input"] = call.Input
		return item
	}
	item["type"] = "function_call"
	item["arguments"] = encode(call.Args)
	return item
}
