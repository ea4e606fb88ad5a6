//go:build hosts

package openclaw_test

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// driver opens conversations with one model, or the default if it is empty.
type driver struct {
	gateway *gateway
	model   string
}

func (driver) Traits() hosttest.Traits {
	traits := hosttest.Traits{Name: "OpenClaw", Install: "openclaw", ChangesStatus: true, Impossible: map[string]string{
		"tool swapped":     "before_tool_call can change only the arguments",
		"retiring":         "no hook shows the outgoing request",
		"prompt rewritten": "no hook replaces the user's text",
	}}
	traits.UsageGaps.Hides = hosttest.SideRequests
	return traits
}

func (driver) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "read", Args: object{"path": path}}
}

func (driver) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "exec", Args: object{"command": command, "yieldMs": 120_000}}
}

func (driver) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "write", Args: object{"path": path, "content": text}}
}

func (driver) Edit(path, old, replacement string) hosttest.Call {
	return hosttest.Call{Tool: "edit", Args: object{"path": path, "edits": []object{{"oldText": old, "newText": replacement}}}}
}

func (driver) Expand(id string) hosttest.Call {
	return hosttest.Call{Tool: "ibid_expand", Args: object{"id": id}}
}

func (driver) Delegate(prompt string) hosttest.Call {
	return throughToolSearch("sessions_spawn", object{"task": prompt, "context": "isolated"})
}

func throughToolSearch(tool string, args object) hosttest.Call {
	return hosttest.Call{Tool: "tool_call", Args: object{"id": tool, "args": args}}
}

func (d driver) Open(t *testing.T, options hosttest.Options) hosttest.Session {
	if options.Scenario == "result rewritten" || options.Scenario == "usage" {
		d.model = anthropicModel
	}
	s := session{gateway: d.gateway, key: "agent:main:" + strings.ToLower(rand.Text())}
	if d.model != "" {
		s.call(t, "sessions.create", object{"key": s.key, "model": d.model})
	}
	return s
}

type session struct {
	*gateway
	key string
}

func (s session) Say(t *testing.T, prompt string) {
	got := s.request(t, "agent", object{"sessionKey": s.key, "message": prompt, "idempotencyKey": rand.Text()})
	if !got.OK && !strings.Contains(string(got.Error), "blocked by ibid") {
		t.Fatalf("the turn failed: %s", got.Error)
	}
}

func (s session) Compact(t *testing.T) {
	s.Say(t, s.Model.Script().Prompt)
	answer := s.call(t, "sessions.compact", object{"key": s.key})
	var outcome struct{ Compacted bool }
	if must(t, json.Unmarshal(answer, &outcome)); !outcome.Compacted {
		t.Fatalf("nothing was compacted: %s", answer)
	}
}

func (s session) Rewind(t *testing.T) {
	var history struct {
		Messages []struct {
			Role  string
			Entry struct{ ID string } `json:"__openclaw"`
		}
	}
	must(t, json.Unmarshal(s.call(t, "chat.history", object{"sessionKey": s.key}), &history))
	for _, message := range slices.Backward(history.Messages) {
		if message.Role == "user" {
			s.call(t, "sessions.rewind", object{"sessionKey": s.key, "entryId": message.Entry.ID})
			return
		}
	}
	t.Fatal("there is no turn to rewind")
}

func (s session) Resume(t *testing.T) { s.restart(t) }
