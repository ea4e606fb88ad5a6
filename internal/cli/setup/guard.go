package setup

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// noObjection is never an approval, which would skip the user's permission prompt.
const noObjection = "{}"

// Guard is the hook of a host that only asks whether a call may run. It words the reply that blocks one.
type Guard func(reason string) any

// Hook answers one payload, as Description.Hook does.
func (deny Guard) Hook(ctx context.Context, in io.Reader, options client.Options) (reply []byte, err error) {
	var payload struct {
		Session string         `json:"session_id"`
		Tool    string         `json:"tool_name"`
		CallID  string         `json:"tool_use_id"`
		Input   jsontext.Value `json:"tool_input"`
	}
	if err := json.UnmarshalRead(in, &payload, jsonx.Lenient); err != nil {
		return []byte(noObjection), fmt.Errorf("read the hook's payload: %w", err)
	}
	// The client is not closed, since that could wait out a second deadline.
	c, err := client.New(options)
	if err != nil {
		return []byte(noObjection), err
	}
	call := client.ToolCall{Tool: payload.Tool, CallID: payload.CallID, Arguments: payload.Input}
	verdict := c.Context(payload.Session, "").CheckToolCall(ctx, call)
	if verdict.BlockReason == "" {
		return []byte(noObjection), nil
	}
	return json.Marshal(deny(verdict.BlockReason), jsonx.Lenient, json.Deterministic(true))
}

// HookCommand is the shell command that answers a host's hook.
func (e Env) HookCommand(host string) string {
	return shellWord(e.Binary) + " hook " + host + " --home " + shellWord(string(e.Home))
}

// StatusLineCommand is the shell command that writes a host's status line.
func (e Env) StatusLineCommand() string {
	return shellWord(e.Binary) + " statusline --home " + shellWord(string(e.Home))
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
