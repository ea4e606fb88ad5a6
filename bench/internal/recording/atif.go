package recording

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/lazy"
)

func isATIF(o object) bool {
	return strings.HasPrefix(o.text("schema_version"), "ATIF-") && o.has("steps")
}

type atifTrajectory struct {
	Session string `json:"session_id"`
	Agent   struct {
		Name    string `json:"name"`
		Model   string `json:"model_name"`
		Version string `json:"version"`
	} `json:"agent"`
	Steps     []atifStep       `json:"steps"`
	Subagents []atifTrajectory `json:"subagent_trajectories"`
}

type atifStep struct {
	Source  string      `json:"source"`
	Model   string      `json:"model_name"`
	Message hostContent `json:"message"`
	Logged  moment      `json:"timestamp"`
	Copied  bool        `json:"is_copied_context"`
	Calls   []struct {
		ID        string         `json:"tool_call_id"`
		Name      string         `json:"function_name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"tool_calls"`
	Observation struct {
		Results []struct {
			CallID  string      `json:"source_call_id"`
			Content hostContent `json:"content"`
		} `json:"results"`
	} `json:"observation"`
	Metrics struct {
		Prompt     count         `json:"prompt_tokens"`
		Cached     optionalCount `json:"cached_tokens"`
		Completion count         `json:"completion_tokens"`
		Extra      usage         `json:"extra"`
	} `json:"metrics"`
	// Extra is free-form, and differs from one converter to the next.
	Extra object `json:"extra"`
}

func (t atifTrajectory) events(context string) (events []event.Event) {
	sidechain := ""
	for at, step := range t.Steps {
		if step.Copied {
			continue
		}
		reader := context
		if step.Extra["is_sidechain"].Kind() == 't' {
			// A sub-agent without an id begins with its task.
			if step.Source == "user" || sidechain == "" {
				sidechain = fmt.Sprint("sidechain-", at)
			}
			reader = context + "/" + cmp.Or(step.Extra.text("agent_id"), sidechain)
		}
		header := Header{Project: step.Extra.text("cwd"), Version: t.Agent.Version}
		events = append(events, inContext(reader, header.apply(step.Logged.stamp(t.step(step))))...)
	}
	for i, sub := range t.Subagents {
		events = append(events, sub.events(fmt.Sprintf("%s/subagent-%d", context, i+1))...)
	}
	return events
}

func (t atifTrajectory) step(s atifStep) (events []event.Event) {
	text := s.Message.text()
	isSummary := s.Source == "user" && strings.HasPrefix(text, "This session is being continued from")
	if isSummary || s.Extra.has("context_management") {
		events = loss()
	}
	if s.Source == "user" {
		return append(events, said(event.User, text)...)
	}
	if s.Source != "agent" {
		return events
	}
	m := s.Metrics
	counts := m.Extra
	counts.Prompt, counts.Cached, counts.Completion = m.Prompt, m.Cached, m.Completion
	events = append(events, counts.events(cmp.Or(s.Model, t.Agent.Model))...)
	// Harbor words a step of its own for each call, which the model did not say.
	if len(s.Calls) == 0 || !strings.HasPrefix(text, "Executed "+s.Calls[0].Name) {
		events = append(events, said(event.Assistant, text)...)
	}
	lastCall := ""
	for _, c := range s.Calls {
		events, lastCall = append(events, callEvent(c.ID, c.Name, c.Arguments)), c.ID
	}
	for _, r := range s.Observation.Results {
		result := unflaggedResult(cmp.Or(r.CallID, lastCall), "", r.Content.text())
		result = t.asSeen(result, s.Extra)
		events = append(events, result)
	}
	return events
}

var harborAppendix = lazy.Regexp(`\n\n\[(?:stdout|stderr|metadata|error)\][\n ]`)

// asSeen undoes the work of Harbor's converter for Claude Code, which appends second copies of a result.
func (t atifTrajectory) asSeen(result event.Event, extra object) event.Event {
	var raw struct {
		CallID  string      `json:"tool_use_id"`
		IsError bool        `json:"is_error"`
		Content hostContent `json:"content"`
	}
	if unmarshal(extra.child("tool_result_metadata")["raw_tool_result"], &raw) == nil && raw.CallID == result.CallID {
		result.Text, result.IsError = raw.Content.text(), raw.IsError
		return result
	}
	fromClaudeCode := extra.has("tool_result_metadata") || t.Agent.Name == "claude-code"
	if at := harborAppendix().FindStringIndex(result.Text); at != nil && fromClaudeCode {
		result.Text = result.Text[:at[0]]
	}
	return result
}

func readATIF(r io.Reader, path string) iter.Seq2[event.Event, error] {
	names := sessionNames{}
	return stream(r, func(record jsonl.Record) (_ []event.Event, unknown error) {
		var t atifTrajectory
		if err := unmarshal(record.Data, &t); err != nil {
			return nil, err
		}
		for _, step := range t.Steps {
			if step.Source != "system" && step.Source != "user" && step.Source != "agent" {
				unknown = fmt.Errorf("steps with the unknown source %.40q", step.Source)
			}
		}
		return inSession(names.next(cmp.Or(t.Session, filepath.Base(path))), t.events(event.MainContext)), unknown
	}, nil)
}
