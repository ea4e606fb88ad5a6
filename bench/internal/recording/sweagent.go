package recording

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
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

type sweMessage struct {
	Role        string           `json:"role"`
	Content     anthropicContent `json:"content"`
	ToolCalls   []toolCall       `json:"tool_calls"`
	ToolCallID  string           `json:"tool_call_id"`
	ToolCallIDs []string         `json:"tool_call_ids"`
	Action      string           `json:"action"`
	Demo        bool             `json:"is_demo"`
	Extra       struct {
		Response modelResponse `json:"response"`
	} `json:"extra"`
}

// modelResponse is a reply of OpenAI's chat API.
type modelResponse struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Usage   usage  `json:"usage"`
	Choices []struct {
		Message message `json:"message"`
	} `json:"choices"`
}

var fencedCommand = regexp.MustCompile("(?s)```(?:bash|mswea_bash_command)\\s*\n(.*?)\n```")

// command is what the harness ran for a reply without tool calls. It refuses a reply with several.
func (m sweMessage) command() string {
	if found := fencedCommand.FindAllStringSubmatch(m.Content.text(), 2); len(found) == 1 {
		return cmp.Or(m.Action, found[0][1])
	}
	return m.Action
}

func (t sweTrajectory) events() (events []event.Event) {
	// Whatever follows the last reply, such as the submitted patch, reached no model.
	messages := append(t.History, t.Messages...)
	for len(messages) > 0 && messages[len(messages)-1].Role != "assistant" {
		messages = messages[:len(messages)-1]
	}
	awaited := ""
	for at, m := range messages {
		switch {
		case m.Demo:
		case m.Role == "user" && awaited != "":
			events, awaited = append(events, unflaggedResult(awaited, "", m.Content.text())), ""
		default:
			response := m.Extra.Response
			events = append(events, message{
				Role: m.Role, Content: m.Content, ToolCalls: m.ToolCalls,
				ToolCallID: cmp.Or(m.ToolCallID, cmp.Or(m.ToolCallIDs...)),
				Model:      response.Model, Usage: response.Usage,
			}.events()...)
			awaited = ""
			if m.Role == "assistant" && len(m.ToolCalls) == 0 && m.command() != "" {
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
