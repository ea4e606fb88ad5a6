//go:build unix

package hosttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// finishTool is how a sub-agent of Gemini CLI must end its turn.
const finishTool = "complete_task"

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text, ThoughtSignature string
	FunctionCall           *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID       string
		Response struct{ Output, Error string }
	}
}

func parseGemini(body []byte) (*Request, error) {
	var wire struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []object }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	r := &Request{Raw: body}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, fmt.Sprint(function["name"]))
			r.definitions = append(r.definitions, encode(function))
		}
	}
	r.addGeminiParts(RoleSystem, wire.SystemInstruction.Parts)
	for _, content := range wire.Contents {
		r.addGeminiParts(strings.Replace(content.Role, "model", RoleAssistant, 1), content.Parts)
	}
	return r, nil
}

func (r *Request) addGeminiParts(role string, parts []geminiPart) {
	for _, part := range parts {
		if part.ThoughtSignature != "" {
			r.Signatures = append(r.Signatures, part.ThoughtSignature)
		}
		item := Item{Role: role, Text: part.Text}
		if call := part.FunctionCall; call != nil {
			item = Item{Role: RoleCall, CallID: call.ID, Tool: call.Name, Text: string(call.Args)}
		}
		if result := part.FunctionResponse; result != nil {
			item = Item{Role: RoleResult, CallID: result.ID, Text: result.Response.Output + result.Response.Error}
		}
		r.Items = append(r.Items, item)
	}
}

func writeGemini(w http.ResponseWriter, request *Request, answer Answer, stream bool) {
	parts := geminiParts(request, answer)
	parts[0]["thoughtSignature"] = signatureOf(request)
	reply := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": answer.bill.asGemini(),
	}
	if !stream {
		writeJSON(w, http.StatusOK, reply)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", encode(reply))
}

func geminiParts(request *Request, answer Answer) (parts []object) {
	for _, call := range answer.Calls {
		parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Tool, "args": call.Args}})
	}
	switch {
	case len(parts) > 0:
		return parts
	case slices.Contains(request.Tools, finishTool):
		report := object{"result": object{"response": answer.Text}}
		return []object{{"functionCall": object{"name": finishTool, "args": report}}}
	}
	return []object{{"text": answer.Text}}
}
