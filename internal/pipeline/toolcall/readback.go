package toolcall

import (
	"slices"
	"strings"
)

// readBackTools are those whose stored result the host itself reads again, in lower case.
// A marker there would take the place of the host's own state, or reach the user.
var readBackTools = []string{
	// Hermes rebuilds its task list from the first two, tells the user what the third saved,
	// and finds in the others the file to send.
	"todo", "todo_list", "skill_manage", "text_to_speech", "text_to_speech_tool", "image_generate",
	// Claude Code takes the approved plan and its task list from these.
	"exitplanmode", "taskcreate",
	// OpenClaw finds the media that were sent in these, and rebuilds a widget from the last.
	"sessions_send", "conversations_send", "conversations_turn", "show_widget",
	// Strands returns this to the application.
	"strands_structured_output",
}

// readBackByHost has the names that other agents give to ordinary tools, such as a memory search.
var readBackByHost = map[string][]string{
	"hermes":      {"memory"},
	"claude-code": {"poll", "sendmessage", "croncreate"},
	"openclaw":    {"message"},
}

// IsReadBack reports whether this host itself reads the call's stored result again.
func (c Call) IsReadBack(host string) bool {
	name := strings.ToLower(c.Name)
	return slices.Contains(readBackTools, name) || slices.Contains(readBackByHost[host], name)
}
