package recording

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// claudeRow is one row of a transcript, cut down to what a model saw of it.
type claudeRow struct {
	claudeThreadID
	uuid, parent string
	// forked marks a row that was copied from another session.
	forked bool
	// inherits marks the row that stands for the history that a sub-agent took from its parent.
	inherits bool
	// logged, project and version are for the row's events.
	logged           moment
	project, version string
	// messageID is shared by the rows of one assistant message.
	messageID string
	// relayed marks a sub-agent's row that was found inside its parent's.
	relayed bool
	// aside marks text that the host added, which is no turn of the conversation.
	aside bool
	// events lack their Session and Context.
	events []event.Event
	// usage is repeated in every row of a message, and grows as it is streamed.
	usage []event.Event
	// err is set, and nothing else, for a line that could not be read.
	err error
}

type claudeThreadID struct{ session, context string }

// claudeJSON leaves out toolUseResult, a second copy that no model saw.
// Message and Data differ in shape among the many types of row.
type claudeJSON struct {
	Type       string `json:"type"`
	Subtype    string `json:"subtype"`
	UUID       string `json:"uuid"`
	Parent     string `json:"parentUuid"`
	Session    string `json:"sessionId"`
	Agent      string `json:"agentId"`
	ParentCall string `json:"parentToolUseID"`
	Sidechain  bool   `json:"isSidechain"`
	Meta       bool   `json:"isMeta"`
	APIError   bool   `json:"isApiErrorMessage"`
	Logged     moment `json:"timestamp"`
	Folder     string `json:"cwd"`
	Version    string `json:"version"`
	Fork       struct {
		Session string `json:"sessionId"`
	} `json:"forkedFrom"`
	Message jsontext.Value `json:"message"`
	Data    jsontext.Value `json:"data"`
}

// parseClaudeRow returns the row in data, and the sub-agent's that it relays, if any.
func parseClaudeRow(data []byte) (own, relayed *claudeRow, err error) {
	var outer, progress, inner claudeJSON
	if err := unmarshal(data, &outer); err != nil {
		return nil, nil, err
	}
	own, err = outer.row()
	if err != nil {
		return nil, nil, err
	}
	// Beside its message, progress repeats all earlier ones in normalizedMessages.
	if outer.Type != "progress" || unmarshal(outer.Data, &progress) != nil {
		return own, nil, nil
	}
	if progress.Type != "agent_progress" || progress.Message == nil {
		return own, nil, nil
	}
	if err := unmarshal(progress.Message, &inner); err != nil {
		return nil, nil, err
	}
	relayed, err = inner.row()
	if err != nil {
		return nil, nil, err
	}
	relayed.relayed, relayed.context = true, cmp.Or(progress.Agent, outer.ParentCall, outer.UUID)
	relayed.logged = cmp.Or(relayed.logged, own.logged)
	return own, relayed, nil
}

func (j *claudeJSON) row() (*claudeRow, error) {
	row := &claudeRow{claudeThreadID: claudeThreadID{j.Session, event.MainContext}, uuid: j.UUID, parent: j.Parent}
	row.forked, row.inherits = j.Fork.Session != "", j.Type == "fork-context-ref"
	row.logged, row.project, row.version = j.Logged, j.Folder, j.Version
	if j.Sidechain {
		row.context = j.Agent
	}
	switch {
	case j.Type == "system" && (j.Subtype == "compact_boundary" || j.Subtype == "microcompact_boundary"):
		row.events = []event.Event{{Kind: event.Compaction}}
	case (j.Type == "user" || j.Type == "assistant") && j.Message != nil && !j.APIError:
		var m message
		if err := unmarshal(j.Message, &m); err != nil {
			return nil, err
		}
		m.Role = j.Type
		row.messageID = m.value.Get("id").Text()
		row.events = m.contentEvents()
		row.usage = replyOf(row.messageID, m.Usage.events(m.Model))
		row.aside = j.Meta || len(row.events) > 0 && isLocalCommand(row.events[0])
	}
	return row, nil
}

// isLocalCommand knows the echo of a slash command. Several can hang from one
// parent although nothing was rewound.
func isLocalCommand(e event.Event) bool {
	tagged := strings.HasPrefix(e.Text, "<command-name>") || strings.HasPrefix(e.Text, "<local-command-")
	return e.Kind == event.User && tagged
}
