// Package wire tells a request's wire format by its URL path, and reads the request and its reply in that format.
package wire

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/anthropic"
	"github.com/ibid/ibid/internal/llm/body"
	"github.com/ibid/ibid/internal/llm/gemini"
	"github.com/ibid/ibid/internal/llm/openai"
	"github.com/ibid/ibid/internal/text/jsonx"
)

type format struct {
	read      func(*body.Builder, body.Value) error
	readUsage func(*llm.Usage, body.Value) bool
	wordError func(status int, message string) any
}

var (
	messages  = format{anthropic.Read, anthropic.ReadUsage, anthropic.Error}
	chat      = format{openai.ReadChat, openai.ReadUsage, openai.Error}
	responses = format{openai.ReadResponses, openai.ReadUsage, openai.Error}
	contents  = format{gemini.Read, gemini.ReadUsage, gemini.Error}
)

// An endpoint is known by how its path ends, since a base URL may put anything before that.
type endpoint struct {
	format
	suffix string
	// within must also be in the path.
	within string
	dryRun bool
}

const claudeOnVertex = "/publishers/anthropic/"

var endpoints = []endpoint{
	{format: messages, suffix: "/messages"},
	{format: messages, suffix: "/messages/count_tokens", dryRun: true},
	{format: messages, suffix: "/count-tokens:rawPredict", within: claudeOnVertex, dryRun: true},
	{format: messages, suffix: ":rawPredict", within: claudeOnVertex},
	{format: messages, suffix: ":streamRawPredict", within: claudeOnVertex},
	{format: chat, suffix: "/chat/completions"},
	{format: responses, suffix: "/responses"},
	{format: responses, suffix: "/responses/compact"},
	{format: responses, suffix: "/responses/input_tokens", dryRun: true},
	{format: contents, suffix: ":generateContent"},
	{format: contents, suffix: ":streamGenerateContent"},
	{format: contents, suffix: ":countTokens", dryRun: true},
}

func endpointOf(path string) (endpoint, bool) {
	path = strings.TrimSuffix(path, "/")
	if isStoredList(path) {
		return endpoint{}, false
	}
	for _, e := range endpoints {
		if strings.HasSuffix(path, e.suffix) && strings.Contains(path, e.within) {
			return e, true
		}
	}
	return endpoint{}, false
}

// isStoredList reports whether path names messages that OpenAI keeps, as /threads/ID/messages does.
func isStoredList(path string) bool {
	owner, isList := strings.CutSuffix(path, "/messages")
	collection := owner[:strings.LastIndexByte(owner, '/')+1]
	return isList && (strings.HasSuffix(collection, "/threads/") || strings.HasSuffix(collection, "/completions/"))
}

// Knows reports whether a request to this URL path holds a conversation. The path may
// have any prefix, and has no query.
func Knows(path string) bool {
	_, known := endpointOf(path)
	return known
}

// Parse reads a request's body, which must not be changed while the request is in use.
func Parse(path string, data []byte) (*llm.Request, error) {
	e, known := endpointOf(path)
	if !known {
		return nil, fmt.Errorf("no known wire format has the path %q", path)
	}
	root, err := body.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("the request is %w", err)
	}
	var builder body.Builder
	if err := e.read(&builder, root); err != nil {
		return nil, err
	}
	request := builder.Finish()
	request.Body = data
	request.DryRun = e.dryRun
	request.Model = cmp.Or(root.Get("model").Text(), modelIn(path))
	return request, nil
}

// modelIn returns the model that a path names in Google's way, as in /models/NAME:generateContent.
func modelIn(path string) string {
	const before = "/models/"
	at := strings.LastIndex(path, before)
	if at < 0 {
		return ""
	}
	model, _, found := strings.Cut(path[at+len(before):], ":")
	if !found {
		return ""
	}
	return strings.ToValidUTF8(model, "\ufffd")
}

// ErrorBody words an error as the provider behind this path would, so that its clients show
// the message. For an unknown path it takes Anthropic's shape, which most clients can read.
func ErrorBody(path string, status int, message string) []byte {
	e, known := endpointOf(path)
	if !known {
		e.format = messages
	}
	// Maps of strings and numbers always encode.
	data, _ := json.Marshal(e.wordError(status, message), jsonx.Lenient, json.Deterministic(true))
	return data
}
