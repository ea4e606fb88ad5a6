package claudecode

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// moduleVariable names the session that the hooks module serves. register.ts sets it.
const moduleVariable = "IBID_MODULE_SESSION"

// projectVariable names the folder that the session began in. A payload's follows the shell.
const projectVariable = "CLAUDE_PROJECT_DIR"

type object = map[string]any

type toolCall struct {
	Tool     string         `json:"tool_name"`
	ID       string         `json:"tool_use_id"`
	Input    jsontext.Value `json:"tool_input"`
	Response jsontext.Value `json:"tool_response"`
}

type payload struct {
	toolCall
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Agent      string `json:"agent_id"`
	PromptID   string `json:"prompt_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Window     struct {
		Size int `json:"context_window_size"`
	} `json:"context_window"`
	Calls   []toolCall `json:"tool_calls"`
	Prompt  string     `json:"prompt"`
	Source  string     `json:"source"`
	Trigger string     `json:"trigger"`

	AgentTranscript string `json:"agent_transcript_path"`
}

// hook answers one payload.
type hook struct {
	payload
	home   home.Dir
	reader *client.Context
}

// Hook answers one classic hook's payload. The reply is always fit to print. With an
// error it changes nothing, unless redaction is on: then it lets nothing pass unchecked.
func Hook(ctx context.Context, in io.Reader, options client.Options) (reply []byte, err error) {
	options.Host = cmp.Or(options.Host, name)
	options.Timeout = cmp.Or(options.Timeout, client.DefaultTimeout)
	// Only a later hook shows what the model got.
	options.ManualConfirm = true
	var data []byte
	reply, err = encoded(func() (answer object, err error) {
		data, err = io.ReadAll(in)
		if err != nil {
			return nil, fmt.Errorf("read the hook's payload: %w", err)
		}
		return answerPayload(ctx, data, options)
	})
	if err != nil {
		reply = answerFailure(ctx, data, options, err)
	}
	return reply, err
}

func answerPayload(ctx context.Context, data []byte, options client.Options) (object, error) {
	h := &hook{}
	err := json.Unmarshal(data, &h.payload, jsonx.Lenient)
	if err != nil {
		return nil, fmt.Errorf("read the hook's payload: %w", err)
	}
	if h.Session == "" {
		return nil, fmt.Errorf("the %q payload has no session_id", h.Event)
	}
	h.home, err = home.Find(options.Home)
	if err != nil {
		return nil, err
	}
	if h.Session == os.Getenv(moduleVariable) {
		// Should these hooks serve the session later, they must start afresh.
		forget(h.home, h.Session)
		return nil, nil
	}
	// The client is not closed, since that could wait out a second deadline.
	options.WindowTokens = cmp.Or(h.Window.Size, options.WindowTokens)
	options.Project = cmp.Or(os.Getenv(projectVariable), h.Cwd)
	c, err := client.New(options)
	if err != nil {
		return nil, err
	}
	h.reader = c.Context(h.Session, h.Agent)
	ctx, done := withDeadline(ctx, h.home, options.Timeout)
	defer done()
	return h.answer(ctx), nil
}

// withDeadline gives no time at all just after a timeout, so that a hung service
// is not waited for at each of a call's three hooks.
func withDeadline(ctx context.Context, dir home.Dir, timeout time.Duration) (context.Context, func()) {
	note := dir.Path(stateFolder, "timed-out")
	began := time.Now()
	if info, err := os.Stat(note); err == nil && began.Sub(info.ModTime()).Abs() < timeout {
		return context.WithTimeout(ctx, 0)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, func() {
		cancel()
		if time.Since(began) >= timeout && os.MkdirAll(dir.Path(stateFolder), 0o700) == nil {
			_ = os.WriteFile(note, []byte("."), 0o600) // without it, the next hook only waits
		}
	}
}

func (h *hook) answer(ctx context.Context) object {
	switch h.Event {
	case "PreToolUse":
		return h.guard(ctx)
	case "PostToolUse":
		return h.transform(ctx)
	case "PostToolBatch":
		h.noteDelivery(ctx)
	case "UserPromptSubmit":
		return h.checkPrompt(ctx)
	case "SessionStart":
		return h.startSession(ctx)
	case "PreCompact", "PostCompact":
		h.noteCompaction(ctx)
	case "Stop", "SubagentStop", "SessionEnd":
		h.endTurn(ctx)
	}
	return nil
}

func (h *hook) specific(fields object) object {
	fields["hookEventName"] = h.Event
	return object{"hookSpecificOutput": fields}
}

// guard never says "allow", which would skip the user's permission prompt.
func (h *hook) guard(ctx context.Context) object {
	call := client.ToolCall{Tool: h.Tool, CallID: h.ID, Arguments: h.Input, CanRewrite: true}
	verdict := h.reader.CheckToolCall(ctx, call)
	switch {
	case verdict.BlockReason != "":
		return h.specific(object{"permissionDecision": "deny", "permissionDecisionReason": verdict.BlockReason})
	case len(verdict.Arguments) > 0:
		return h.specific(object{"updatedInput": jsontext.Value(verdict.Arguments)})
	}
	return nil
}

func (h *hook) checkPrompt(ctx context.Context) object {
	// A turn that the user stopped had no event at its end.
	h.remember(ctx, func(s *session) { h.reportUsage(ctx, s) })
	if h.PromptID == "" {
		// Without it, a rewind before this prompt could not be found later.
		h.lose(ctx)
	}
	return h.judgePrompt(ctx)
}

func (h *hook) judgePrompt(ctx context.Context) object {
	if reply := h.reader.TransformPrompt(ctx, client.Prompt{Text: h.Prompt}); reply.BlockReason != "" {
		return object{"decision": "block", "reason": reply.BlockReason}
	}
	return nil
}

func (h *hook) transform(ctx context.Context) object {
	call := h.toolCall
	contested := h.hasRival()
	h.remember(ctx, func(s *session) {
		h.checkForLoss(ctx, s)
		contested = contested || s.Contested[h.Tool]
		if !contested {
			call.Response = s.thread(h.Agent).unstubbed(call)
		}
	})
	record, ok := recordOf(call)
	if !ok {
		return nil
	}
	result := record.ToolResult
	result.Tool = h.Tool
	result.CallID = h.ID
	result.RunID = h.PromptID
	// The arguments here are those that ran. The model's own come with the batch.
	result.Arguments = h.Input
	result.ArgumentsNotSource = true
	result.CannotReplace = contested
	reply := h.reader.TransformToolResult(ctx, result)
	h.remember(ctx, func(s *session) {
		t := s.thread(h.Agent)
		folded := len(reply.References) > 0
		t.noteResult(call, folded)
		if folded {
			t.Offered[h.ID] = reply.References[0].ID
		}
	})
	if slices.Equal(reply.Blocks, result.Blocks) && bytes.Equal(call.Response, h.Response) {
		return nil
	}
	return h.specific(object{"updatedToolOutput": record.with(reply)})
}

// hasRival reports whether another hook gets this result too. Each gets the
// original and the last to finish wins, so a reply could undo its redaction.
func (h *hook) hasRival() bool {
	if strings.HasPrefix(h.Session, setup.ProbeSession) {
		return false
	}
	userHome, _ := os.UserHomeDir() // without one, the host has no settings there either
	rivals := loadSettings(configDir(userHome), cmp.Or(os.Getenv(projectVariable), h.Cwd)).rivals()
	return slices.ContainsFunc(rivals, func(r rival) bool { return r.matches(h.Tool) })
}

// noteDelivery makes sources of a batch's calls, and of its results as they finally stand.
func (h *hook) noteDelivery(ctx context.Context) {
	h.remember(ctx, func(s *session) {
		h.checkForLoss(ctx, s)
		h.reportUsage(ctx, s)
		thread := s.thread(h.Agent)
		var delivered batch
		for _, call := range h.Calls {
			h.reader.Saw(client.Item{Kind: client.KindToolInput, Text: string(call.Input), CallID: call.ID, Tool: call.Tool})
		}
		for _, call := range h.Calls {
			texts, _ := textsOf(call.Response)
			text := strings.Join(texts, "\n")
			h.reader.Saw(client.Item{Text: text, CallID: call.ID, Tool: call.Tool, Arguments: call.Input})
			if !strings.Contains(text, thread.Offered[call.ID]) {
				s.Contested[call.Tool] = true
			}
			delivered.Calls = append(delivered.Calls, call.ID)
			delivered.Markers = append(delivered.Markers, dedup.MarkerIDs(text)...)
		}
		thread.add(delivered)
	})
	_ = h.reader.Flush(ctx) // the client counts the miss, and these texts are then no sources
}
