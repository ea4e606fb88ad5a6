package client

import (
	"bytes"
	"context"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/text/constants"
)

// ToolCall is a call that the model wants to make.
type ToolCall struct {
	Tool, CallID string
	// Arguments are JSON.
	Arguments []byte
	// CanRewrite and CanSwapTool say what the caller will honour. A change that
	// it cannot make blocks the call.
	CanRewrite, CanSwapTool bool
}

// Verdict is the answer about a tool call. The zero Verdict is no objection, and
// never an approval on the user's behalf.
type Verdict struct {
	// BlockReason, if set, goes to the model in place of running the call.
	BlockReason string
	// Arguments and Tool, if set, replace the call's.
	Arguments []byte
	Tool      string
	// Err is why the service could not be asked. The call may then run, unless it
	// is blocked for holding the placeholder of a secret.
	Err error
}

// CheckToolCall keeps the model from copying a marker into a file, a command or a
// message, and applies the user's rules. Call it before running any tool.
func (c *Context) CheckToolCall(ctx context.Context, toolCall ToolCall) Verdict {
	response, err := call(ctx, c.client, c.client.service.CheckToolCall, &ibidv1.CheckToolCallRequest{
		Session: c.session, Context: c.name, Settings: c.client.settings,
		Tool: validUTF8(toolCall.Tool), CallId: identifier(toolCall.CallID), Arguments: toolCall.Arguments,
		CanRewrite: toolCall.CanRewrite, CanSwapTool: toolCall.CanSwapTool,
	})
	if err != nil {
		c.client.noteMiss(err)
		if c.client.failsClosed() && bytes.Contains(toolCall.Arguments, []byte(constants.PlaceholderOpening)) {
			return Verdict{BlockReason: constants.PlaceholderNotice, Err: err}
		}
	}
	return Verdict{
		BlockReason: response.GetBlockReason(),
		Arguments:   response.GetArguments(),
		Tool:        response.GetTool(),
		Err:         err,
	}
}

// Prompt is a user's message on its way to the model.
type Prompt struct {
	Text string
	// CanRewrite says that the caller will send another text. If not, a change blocks it.
	CanRewrite bool
}

// PromptReply is what to do with a prompt.
type PromptReply struct {
	// Text is the prompt to send, unless BlockReason is set: then show that to the user.
	Text, BlockReason string
	// Err is why the service could not be asked. The prompt is then unchanged, or
	// blocked if redaction is on.
	Err error
}

// TransformPrompt applies the user's rules to a prompt.
func (c *Context) TransformPrompt(ctx context.Context, prompt Prompt) PromptReply {
	response, err := call(ctx, c.client, c.client.service.TransformPrompt, &ibidv1.TransformPromptRequest{
		Session: c.session, Context: c.name, Settings: c.client.settings,
		Text: []byte(prompt.Text), CanRewrite: prompt.CanRewrite,
	})
	reply := PromptReply{Text: prompt.Text, BlockReason: response.GetBlockReason(), Err: err}
	if err != nil {
		c.client.noteMiss(err)
		if c.client.failsClosed() {
			reply.BlockReason = constants.WithheldNotice
		}
	} else if response.Text != nil {
		reply.Text = string(response.GetText())
	}
	return reply
}
