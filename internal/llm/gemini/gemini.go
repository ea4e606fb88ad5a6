// Package gemini reads the wire format of Gemini's generateContent, as the Gemini API,
// Vertex and Code Assist take it. They accept each name in camel case and in snake case.
package gemini

import (
	"github.com/ibid/ibid/internal/llm/body"
)

// Read adds all of a request to b.
func Read(b *body.Builder, request body.Value) error {
	// Code Assist wraps every request, and the Gemini API may wrap one whose tokens it is to count.
	if inner := request.Get("request", "generateContentRequest", "generate_content_request"); inner.Exists() {
		request = inner
	}
	contents, err := body.History(request, "contents")
	if err != nil {
		return err
	}
	var turns reader
	for content := range contents.Objects() {
		turns.readParts(b, content.Get("role").Text(), content.Get("parts"))
	}
	for tool := range request.Get("tools").Objects() {
		for function := range tool.Get("functionDeclarations", "function_declarations").Objects() {
			b.Offer(function.Get("name").Text())
		}
	}
	b.Partial = request.Get("cachedContent", "cached_content").Text() != "" ||
		request.Get("previousInteractionId", "previous_interaction_id").Text() != ""
	return nil
}

// ReadParts adds the parts of one turn to b. Its results name their tools, since their calls are not at hand.
func ReadParts(b *body.Builder, role string, parts body.Value) {
	new(reader).readParts(b, role, parts)
}

// reader reads the turns of one conversation in order.
type reader struct {
	calls calls
	// inModelTurn means that the last content was the model's. A streamed turn is kept as several.
	inModelTurn bool
}

func (r *reader) readParts(b *body.Builder, role string, parts body.Value) {
	switch role {
	case "model", "assistant":
		r.readModel(b, parts)
	case "user", "function", "tool", "":
		r.readUser(b, parts)
	}
}

func (r *reader) readModel(b *body.Builder, parts body.Value) {
	if !r.inModelTurn {
		r.calls = calls{}
	}
	r.inModelTurn = true
	b.ModelTurn()
	for part := range parts.Objects() {
		if call := part.Get("functionCall", "function_call"); call.Exists() {
			name := call.Get("name").Text()
			b.Call(r.calls.add(call.Get("id").Text(), name), name, call.Get("args"))
		} else if !part.Get("thought").IsTrue() {
			b.Assistant(part.Get("text"))
		}
	}
}

func (r *reader) readUser(b *body.Builder, parts body.Value) {
	r.inModelTurn = false
	for part := range parts.Objects() {
		if answer := answerIn(part); answer.Exists() {
			r.calls.expect(answer.Get("id").Text(), answer.Get("name").Text())
		}
	}
	for part := range parts.Objects() {
		if answer := answerIn(part); answer.Exists() {
			r.readResult(b, answer)
		} else if text := part.Get("text"); text.IsString() {
			b.User(text)
		}
	}
}

func answerIn(part body.Value) body.Value { return part.Get("functionResponse", "function_response") }

func (r *reader) readResult(b *body.Builder, answer body.Value) {
	result := r.calls.resultOf(answer.Get("id").Text(), answer.Get("name").Text())
	response := answer.Get("response")
	output, failure := response.Get("output"), response.Get("error")
	result.IsError = failure.Exists()
	if output.Exists() || failure.Exists() {
		b.ResultOfBlocks(result, output, failure)
	} else {
		// The object is the program's own, so nothing says which of its strings may be changed.
		b.ResultOfBlocks(result, response)
	}
}
