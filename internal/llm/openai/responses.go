package openai

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
	"github.com/ibid/ibid/internal/text/marker"
)

// ReadResponses adds all of a Responses request to b.
func ReadResponses(b *body.Builder, request body.Value) error {
	b.Partial = request.Get("previous_response_id").Text() != "" || request.Get("conversation").Exists()
	b.MayBeCleared = request.Get("truncation").Text() == "auto"
	offerTools(b, request.Get("tools"))

	input := request.Get("input")
	if input.IsString() {
		b.User(input)
		return nil
	}
	// A stored prompt or conversation needs no input.
	if !input.Exists() && (b.Partial || request.Get("prompt").Exists()) {
		return nil
	}
	items, err := body.History(request, "input")
	for item := range items.Objects() {
		ReadItem(b, item)
	}
	return err
}

// ReadItem adds one item of a Responses request's input to b.
func ReadItem(b *body.Builder, item body.Value) {
	itemType := item.Get("type").Text()
	switch itemType {
	case "message", "":
		readMessageItem(b, item)
	case "function_call", "custom_tool_call":
		b.Call(callID(item), toolName(item), item.Get("arguments", "input"))
	case "local_shell_call", "shell_call", "apply_patch_call":
		b.Call(callID(item), strings.TrimSuffix(itemType, "_call"), item.Get("action", "operation"))
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output", "apply_patch_call_output":
		result := llm.Message{CallID: callID(item), IsError: item.Get("status").Text() == "failed"}
		b.Result(result, item.Get("output"))
	case "shell_call_output":
		readShellOutput(b, item)
	case "additional_tools", "tool_search_output":
		offerTools(b, item.Get("tools"))
	case "compaction", "compaction_summary":
		b.Compaction()
	case "reasoning":
		b.Thinking(item, "")
		b.ModelTurn()
	case "item_reference", "mcp_approval_request":
		b.ModelTurn()
	default:
		// The provider's own tools have such names, as web_search_call does.
		if strings.HasSuffix(itemType, "_call") {
			b.ModelTurn()
		}
	}
}

func readMessageItem(b *body.Builder, item body.Value) {
	texts := item.Get("content").Texts()
	switch item.Get("role").Text() {
	case "user":
		b.User(texts...)
	case "assistant":
		b.Assistant(texts...)
	case "":
		// A reference to an item of an earlier response may leave out its type.
		if item.Get("id").Exists() {
			b.ModelTurn()
		}
	}
}

func readShellOutput(b *body.Builder, item body.Value) {
	result := llm.Message{CallID: callID(item)}
	var streams []body.Value
	for command := range item.Get("output").Objects() {
		streams = append(streams, command.Get("stdout"), command.Get("stderr"))
		outcome := command.Get("outcome")
		if outcome.Get("type").Text() == "timeout" || outcome.Get("exit_code").Count() != 0 {
			result.IsError = true
		}
	}
	b.ResultOfBlocks(result, streams...)
}

func callID(item body.Value) string {
	return cmp.Or(item.Get("call_id").Text(), item.Get("id").Text())
}

// toolName joins a tool's name to its namespace as Codex does, as in mcp__docs__search.
func toolName(call body.Value) string {
	name := call.Get("name").Text()
	namespace := strings.TrimSuffix(call.Get("namespace").Text(), "__")
	if namespace == "" || namespace == "functions" {
		return name
	}
	return namespace + "__" + name
}

func offerTools(b *body.Builder, tools body.Value) {
	for tool := range tools.Objects() {
		toolType, name := tool.Get("type").Text(), tool.Get("name").Text()
		switch {
		case toolType == "namespace":
			offerTools(b, tool.Get("tools"))
		case toolType == "custom" && name == "exec":
			offerScriptTools(b, tool.Get("description").Raw())
		case toolType == "local_shell" || toolType == "shell" && !runsInContainer(tool):
			b.Offer(toolType)
		default:
			b.Offer(name)
		}
	}
}

// offerScriptTools reads the description of Codex's exec tool, which declares the tools that a script may call.
func offerScriptTools(b *body.Builder, description []byte) {
	for _, tool := range []string{marker.ExpandTool, "exec_command", "shell_command"} {
		if bytes.Contains(description, []byte(tool)) {
			b.Offer(tool)
		}
	}
}

// runsInContainer reports whether a shell is on the provider's machine, which has no ibid.
func runsInContainer(tool body.Value) bool {
	return strings.HasPrefix(tool.Get("environment").Get("type").Text(), "container")
}
