package recording

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/llm/body"
	"github.com/ibid/ibid/internal/llm/gemini"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// geminiNotices are the types of row that only the user sees.
var geminiNotices = []string{"info", "warning", "error"}

func isGeminiHeader(o object) bool { return o.isString("sessionId") && o.has("projectHash") }

// geminiRow is a line of Gemini CLI's log: its header, a message or a change to the history.
type geminiRow struct {
	Session string `json:"sessionId"`
	Kind    string `json:"kind"`
	// Messages is in the header of older versions, whose log is one document.
	Messages []geminiRow `json:"messages"`
	Set      *geminiRow  `json:"$set"`
	RewindTo string      `json:"$rewindTo"`

	ID      string         `json:"id"`
	Type    string         `json:"type"`
	Content jsontext.Value `json:"content"`
	Logged  moment         `json:"timestamp"`
	Model   string         `json:"model"`
	Tokens  struct {
		Input    count         `json:"input"`
		Cached   optionalCount `json:"cached"`
		Output   count         `json:"output"`
		Thoughts count         `json:"thoughts"`
		// Tool is the prompt that the provider's own tools added.
		Tool count `json:"tool"`
	} `json:"tokens"`
	Calls []struct {
		ID        string         `json:"id"`
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"args"`
		Result    jsontext.Value `json:"result"`
	} `json:"toolCalls"`
}

func (r geminiRow) events() []event.Event {
	if r.Type == "user" {
		return geminiParts("user", r.Content)
	}
	if r.Type != "gemini" {
		return nil
	}
	t := r.Tokens
	events := usageEvents(tokensOf(r.Model, t.Input+t.Tool-t.Cached.n, t.Cached, optionalCount{}, t.Output+t.Thoughts))
	events = append(events, geminiParts("model", r.Content)...)
	var results []event.Event
	for _, call := range r.Calls {
		events = append(events, callEvent(call.ID, call.Name, call.Arguments))
		if call.Result.Kind() == '"' {
			results = append(results, event.Event{Kind: event.Result, CallID: call.ID, Text: textOf(call.Result)})
		} else {
			results = append(results, geminiParts("user", call.Result)...)
		}
	}
	return append(events, results...)
}

// geminiParts reads content that is one string, one part or a list of parts.
func geminiParts(role string, content jsontext.Value) []event.Event {
	// The row has been checked, so only content that is absent fails.
	parts, _ := body.Parse(content)
	var b body.Builder
	switch {
	case !parts.IsString():
		gemini.ReadParts(&b, role, parts)
	case role == "user":
		b.User(parts)
	default:
		b.Assistant(parts)
	}
	return eventsOfWire(b.Messages)
}

type geminiLog struct {
	path   string
	header Header
	// held are the rows since the history last changed. A row is written again as it grows.
	held []geminiRow
	// places gives the index in held of each row's id, or told once its events are out.
	places map[string]int
	// counted holds the calls and results that are out. The log has each result twice.
	counted map[uint64]bool
	// live holds the texts of the results since the last loss.
	live map[uint64]bool
}

const told = -1

func readGemini(r io.Reader, path string) iter.Seq2[event.Event, error] {
	log := geminiLog{path: path, places: map[string]int{}, counted: map[uint64]bool{}, live: map[uint64]bool{}}
	return stream(r, log.parse, log.flush)
}

func (l *geminiLog) parse(record jsonl.Record) ([]event.Event, error) {
	var row geminiRow
	if err := unmarshal(record.Data, &row); err != nil {
		return nil, err
	}
	switch {
	case row.RewindTo != "":
		return append(l.flush(), l.lose()...), nil
	case row.Set != nil && row.Set.Messages != nil:
		return append(l.flush(), l.replace(row.Set.Messages)...), nil
	case row.ID != "":
		return nil, l.hold(row)
	case row.Session != "":
		events := l.flush()
		l.header = geminiHeader(row, l.path)
		return events, l.hold(row.Messages...)
	}
	return nil, nil
}

// geminiHeader adds what only a log's place tells. It is PROJECT/chats/, or for a sub-agent PROJECT/chats/PARENT/.
func geminiHeader(row geminiRow, path string) Header {
	header, chats := Header{Session: row.Session}, filepath.Dir(resolve(path))
	if filepath.Base(chats) != "chats" && (row.Kind == "subagent" || filepath.Base(filepath.Dir(chats)) == "chats") {
		header.SpawnedBy, chats = filepath.Base(chats), filepath.Dir(chats)
	}
	if file := filepath.Join(filepath.Dir(chats), ".project_root"); isRegular(file) {
		root, _ := os.ReadFile(file)
		header.Project = strings.TrimSpace(string(root))
	}
	return header
}

func (l *geminiLog) hold(rows ...geminiRow) (unknown error) {
	for _, row := range rows {
		if row.Type != "user" && row.Type != "gemini" && !slices.Contains(geminiNotices, row.Type) {
			unknown = fmt.Errorf("messages of the unknown type %.40q", row.Type)
		}
		place, known := l.places[row.ID]
		if !known {
			l.places[row.ID] = len(l.held)
			l.held = append(l.held, row)
		} else if place != told {
			l.held[place] = row
		}
	}
	return unknown
}

func (l *geminiLog) flush() []event.Event {
	var events []event.Event
	for _, row := range l.held {
		l.places[row.ID] = told
		for _, e := range row.Logged.stamp(row.events()) {
			key := digest(l.header.Session, string(e.Kind), e.CallID)
			if e.CallID != "" && l.counted[key] {
				continue
			}
			l.counted[key] = true
			if e.Kind == event.Result {
				l.live[digest(e.Text)] = true
			}
			events = append(events, e)
		}
	}
	l.held = nil
	return l.header.apply(events)
}

// replace takes a whole new history, as the host writes after masking, compression or a resume.
// Its calls and results are copies, so only new words count, such as a summary.
func (l *geminiLog) replace(rows []geminiRow) []event.Event {
	var events []event.Event
	gone := maps.Clone(l.live)
	for _, row := range rows {
		_, known := l.places[row.ID]
		l.places[row.ID] = told
		for _, e := range row.Logged.stamp(row.events()) {
			if e.Kind == event.Result {
				delete(gone, digest(e.Text))
			} else if !known && (e.Kind == event.User || e.Kind == event.Assistant) {
				events = append(events, e)
			}
		}
	}
	if len(gone) > 0 {
		events = append(l.lose(), events...)
	}
	return l.header.apply(events)
}

func (l *geminiLog) lose() []event.Event {
	clear(l.live)
	return l.header.apply(loss())
}
