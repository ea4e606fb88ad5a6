package claudecode

import (
	"context"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// encoded returns what answer gives as JSON, and a panic as an error.
func encoded(answer func() (object, error)) (reply []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	value, err := answer()
	if err != nil {
		return nil, err
	}
	return json.Marshal(value, jsonx.Lenient, json.Deterministic(true))
}

// answerFailure answers a payload that the hook could not handle as it would in an
// outage. So it changes nothing, unless redaction is on.
func answerFailure(ctx context.Context, data []byte, options client.Options, cause error) []byte {
	// One field of an unexpected type must not hide the others.
	loose, isJSON := decode[fields](data)
	session := field[string](loose, "session_id")
	if session != "" && session == os.Getenv(moduleVariable) {
		return []byte("{}")
	}
	c, err := client.New(setup.FailingWith(options, cause))
	if err != nil {
		return []byte("{}")
	}
	h := &hook{reader: c.Context(session, "")}
	if !isJSON {
		return encode(h.stop(ctx))
	}
	h.Event = field[string](loose, "hook_event_name")
	h.Tool = field[string](loose, "tool_name")
	h.Input = loose["tool_input"]
	h.Response = loose["tool_response"]
	reply, err := encoded(func() (object, error) { return h.answerWithoutService(ctx), nil })
	if err != nil {
		return encode(h.stop(ctx))
	}
	return reply
}

func (h *hook) answerWithoutService(ctx context.Context) object {
	switch h.Event {
	case "PreToolUse":
		return h.guard(ctx)
	case "PostToolUse":
		return h.withhold(ctx)
	case "UserPromptSubmit":
		return h.judgePrompt(ctx)
	case "":
		return h.stop(ctx)
	}
	return nil
}

func (h *hook) withhold(ctx context.Context) object {
	record, ok := recordOf(h.toolCall)
	if !ok {
		return nil
	}
	reply := h.reader.TransformToolResult(ctx, record.ToolResult)
	if !reply.Withheld {
		return nil
	}
	return h.specific(object{"updatedToolOutput": record.with(reply)})
}

// stop ends the turn if redaction is on. It is the one answer that fits every event.
func (h *hook) stop(ctx context.Context) object {
	reason := h.reader.TransformPrompt(ctx, client.Prompt{}).BlockReason
	if reason == "" {
		return nil
	}
	return object{"continue": false, "stopReason": reason}
}
