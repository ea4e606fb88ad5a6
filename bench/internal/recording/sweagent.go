package recording

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

func isSWEAgent(o object) bool { return o.has("trajectory") && o.first("history").has("role") }

func isMiniSWEAgent(o object) bool {
	return strings.HasPrefix(o.text("trajectory_format"), "mini-swe-agent") && o.has("messages")
}

// sweTrajectory leaves out trajectory, a second copy of history.
type sweTrajectory struct {
	Instance string       `json:"instance_id"`
	History  []sweMessage `json:"history"`
	Messages []sweMessage `json:"messages"`
}

// sweMessage is a chat message, with what the harness adds to it.
type sweMessage struct {
	chat message
	sweNotes
}

type sweNotes struct {
	Content     hostContent `json:"content"`
	ToolCallIDs []string    `json:"tool_call_ids"`
	Action      string      `json:"action"`
	Demo        bool        `json:"is_demo"`
	Extra       struct {
		Response modelResponse `json:"response"`
	} `json:"extra"`
}

func (m *sweMessage) UnmarshalJSON(data []byte) error {
	return cmp.Or(json.Unmarshal(data, &m.chat, jsonx.Lenient), json.Unmarshal(data, &m.sweNotes, jsonx.Lenient))
}

func (m sweMessage) events() []event.Event {
	m.chat.Model = m.Extra.Response.Model
	m.chat.Usage = m.Extra.Response.Usage
	events := m.Extra.Response.Created.stamp(m.chat.events())
	for i, e := range events {
		if e.Kind == event.Result {
			events[i].CallID = cmp.Or(e.CallID, cmp.Or(m.ToolCallIDs...))
		}
	}
	return events
}

// modelResponse is a reply of OpenAI's chat API.
type modelResponse struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Usage   usage  `json:"usage"`
	Created moment `json:"created"`
	Choices []struct {
		Message message `json:"message"`
	} `json:"choices"`
}

var fencedCommand = lazy.Regexp("(?s)```(?:bash|mswea_bash_command)\\s*\n(.*?)\n```")

// command is what the harness ran for a reply without tool calls. It refuses a reply with several.
func (m sweMessage) command() string {
	if found := fencedCommand().FindAllStringSubmatch(m.Content.text(), 2); len(found) == 1 {
		return cmp.Or(m.Action, found[0][1])
	}
	return m.Action
}

func (t sweTrajectory) events() (events []event.Event) {
	// Whatever follows the last reply, such as the submitted patch, reached no model.
	messages := append(t.History, t.Messages...)
	for len(messages) > 0 && messages[len(messages)-1].chat.Role != "assistant" {
		messages = messages[:len(messages)-1]
	}
	awaited := ""
	for at, m := range messages {
		switch {
		case m.Demo:
		case m.chat.Role == "user" && awaited != "":
			events, awaited = append(events, unflaggedResult(awaited, "", m.Content.text())), ""
		default:
			events = append(events, m.events()...)
			awaited = ""
			if m.chat.Role == "assistant" && len(m.chat.ToolCalls) == 0 && m.command() != "" {
				awaited = "step-" + strconv.Itoa(at)
				args := oneArgument("command", m.command())
				events = append(events, event.Event{Kind: event.Call, CallID: awaited, Tool: "bash", Args: args})
			}
		}
	}
	return events
}

func readSWEAgent(r io.Reader, path string) iter.Seq2[event.Event, error] {
	names := sessionNames{}
	return stream(r, parsing(func(t sweTrajectory) []event.Event {
		return inSession(names.next(cmp.Or(t.Instance, filepath.Base(path))), t.events())
	}), nil)
}
