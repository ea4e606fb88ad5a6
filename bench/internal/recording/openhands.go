package recording

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

func isOpenHandsEvent(o object) bool {
	return o.isString("source") && (o.isString("action") && o.has("args") || o.isString("observation") && o.has("extras"))
}

func isOpenHands(o object) bool { return isOpenHandsEvent(o) || isOpenHandsEvent(o.first("history")) }

// openHandsRecord is a whole run of an evaluation, or one event of a saved trajectory.
type openHandsRecord struct {
	Instance any               `json:"instance_id"`
	History  []openHandsRecord `json:"history"`

	ID          count          `json:"id"`
	Logged      moment         `json:"timestamp"`
	Cause       count          `json:"cause"`
	Source      string         `json:"source"`
	Action      string         `json:"action"`
	Observation string         `json:"observation"`
	Args        jsontext.Value `json:"args"`
	Content     string         `json:"content"`
	Success     *bool          `json:"success"`
	Call        *struct {
		ID       string        `json:"tool_call_id"`
		Name     string        `json:"function_name"`
		Response modelResponse `json:"model_response"`
	} `json:"tool_call_metadata"`
}

type openHandsRun struct {
	// response is the latest reply. Every action that it asks for repeats it.
	response uint64
	// delegate is the context of the agent that the work was handed to.
	delegate string
	// action is the id of the latest action that came without a tool call.
	action count
}

func (r *openHandsRun) add(h openHandsRecord) []event.Event {
	if h.Observation == "delegate" {
		r.delegate = ""
	}
	events := inContext(r.delegate, h.Logged.stamp(r.events(h)))
	if h.Action == "delegate" {
		r.delegate = fmt.Sprint("delegate-", h.ID)
	}
	return events
}

func (r *openHandsRun) events(h openHandsRecord) []event.Event {
	failed := h.Observation == "error" || h.Success != nil && !*h.Success
	result := event.Event{Kind: event.Result, Text: h.Content, IsError: failed}
	switch {
	case h.Action == "condensation" || h.Observation == "condense":
		return loss()
	case h.Call != nil && h.Observation != "":
		result.CallID, result.Tool = h.Call.ID, h.Call.Name
		return []event.Event{result}
	case h.Call != nil:
		return r.reply(h.Call.Response)
	case h.Action == "message":
		var args object
		_ = unmarshal(h.Args, &args)
		if h.Source == "user" {
			return said(event.User, args.text("content"))
		}
		return said(event.Assistant, args.text("content"))
	case h.Source == "agent" && isToolAction(h.Action):
		r.action = h.ID
		return []event.Event{callEvent(fmt.Sprint("event-", h.ID), h.Action, h.Args)}
	case h.Observation != "" && h.Cause != 0 && h.Cause == r.action:
		result.CallID = fmt.Sprint("event-", h.Cause)
		return []event.Event{result}
	case h.Observation == "error":
		return said(event.User, h.Content)
	}
	return nil
}

func (r *openHandsRun) reply(response modelResponse) []event.Event {
	if len(response.Choices) == 0 {
		return nil
	}
	m := response.Choices[0].Message
	m.Role, m.Model, m.Usage = "assistant", response.Model, response.Usage
	events, key := m.events(), digest(response.ID, fmt.Sprint(m.Usage))
	for _, d := range digests(events) {
		key = chain(key, d)
	}
	if key == r.response {
		return nil
	}
	r.response = key
	return events
}

func readOpenHands(r io.Reader, path string) iter.Seq2[event.Event, error] {
	names, session, run := sessionNames{}, "", openHandsRun{}
	return stream(r, func(record jsonl.Record) (events []event.Event, _ error) {
		var h openHandsRecord
		if err := unmarshal(record.Data, &h); err != nil {
			return nil, err
		}
		if session == "" || record.First || h.History != nil {
			name := filepath.Base(path)
			if h.Instance != nil {
				name = cmp.Or(fmt.Sprint(h.Instance), name)
			}
			session, run = names.next(name), openHandsRun{}
		}
		for _, h := range append(h.History, h) {
			events = append(events, run.add(h)...)
		}
		return inSession(session, events), nil
	}, nil)
}

// isToolAction is false for the actions that OpenHands logs as the agent's, but takes itself.
func isToolAction(action string) bool {
	return action != "" && action != "system" && action != "recall" && action != "change_agent_state"
}
