package claudecode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

type billed struct {
	Requests int `json:"requests"`
	Hour     int `json:"cache_write_hour_tokens"`
	Output   int `json:"output_tokens"`
}

// answerRow is one block of an answer. It has a stop reason once its count of output is final.
func answerRow(id string, output int, stop any, at time.Time) string {
	usage := object{
		"input_tokens": 3, "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 500,
		"cache_creation": object{"ephemeral_1h_input_tokens": 400}, "output_tokens": output,
	}
	message := object{"id": id, "model": "claude-sonnet-4-5", "stop_reason": stop, "usage": usage, "content": []object{}}
	return encode(object{"type": "assistant", "timestamp": at, "message": message}) + "\n"
}

// beginTranscript starts a turn, and returns a function that adds to the session's transcript.
func (u *user) beginTranscript(history string) (write func(string)) {
	path := filepath.Join(u.home, "s.jsonl")
	write = func(text string) {
		history += text
		writeFile(u.T, path, history)
	}
	write("")
	u.common["transcript_path"] = path
	u.hook("UserPromptSubmit", object{"prompt": "Go on."})
	return write
}

func (u *user) wantBilled(want billed) {
	u.Helper()
	var report struct{ Billed billed }
	if err := json.Unmarshal([]byte(u.ibid("report", "--json")), &report); err != nil || report.Billed != want {
		u.Fatalf("got %+v, want %+v: %v", report.Billed, want, err)
	}
}

func TestAnAnswerIsBilledOnceWithItsLastCount(t *testing.T) {
	u := newUser(t)
	write := u.beginTranscript(answerRow("copied", 1000, "end_turn", time.Now().Add(-time.Hour)))
	last := answerRow("first", 70, "tool_use", time.Now())
	write(answerRow("first", 1, nil, time.Now()) + last[:len(last)/2])
	u.shell(text)
	u.wantBilled(billed{})

	write(last[len(last)/2:] + "a damaged row with \"usage\"\n" + answerRow("second", 5, "end_turn", time.Now()))
	u.hook("Stop", object{})
	u.hook("SessionEnd", object{})
	u.wantBilled(billed{Requests: 2, Hour: 800, Output: 75})
}

func TestASubAgentIsNotBilledForItsParentsAnswers(t *testing.T) {
	u := newUser(t)
	write := u.beginTranscript("")
	parents := answerRow("parent", 70, "tool_use", time.Now())
	write(parents)
	u.shell(text)
	writeFile(t, filepath.Join(u.home, "s", "subagents", "agent-a1.jsonl"), parents+answerRow("own", 5, "end_turn", time.Now()))
	u.hook("SubagentStop", object{"agent_id": "a1"})
	u.wantBilled(billed{Requests: 2, Hour: 800, Output: 75})
}

func TestUsageWaitsOutAnOutage(t *testing.T) {
	u := newUser(t)
	write := u.beginTranscript("")
	write(answerRow("first", 70, "end_turn", time.Now()))
	u.env = []string{"IBID_ADDRESS=no address"}
	u.hook("Stop", object{})
	u.env = nil
	u.wantBilled(billed{})

	u.hook("UserPromptSubmit", object{"prompt": "And then?"})
	u.wantBilled(billed{Requests: 1, Hour: 400, Output: 70})
}

func TestTheEndOfASessionThatWasNotServedLeavesNoState(t *testing.T) {
	u := newUser(t)
	u.hook("SessionEnd", object{})
	if left, _ := os.ReadDir(filepath.Join(u.ibidHome, "claude-code")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
