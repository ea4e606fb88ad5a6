package simulation

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// evidenceKind is the best that a reader's host can tell the service.
type evidenceKind string

const (
	onlyReceipts  evidenceKind = "receipts"
	deliveredText evidenceKind = "delivered text"
	liveList      evidenceKind = "live list"
)

// reader is the truth about one context. It shares no code with the matcher.
type reader struct {
	name     string
	evidence evidenceKind
	history  []*entry
	// outbox waits for the next request, and unconfirmed is what it will add to
	// the tokens spent.
	outbox      *ibidv1.Evidence
	unconfirmed int
	// replies are those since the latest compaction.
	replies []reply
}

// entry is one text as the model has it.
type entry struct {
	kind         ibidv1.ItemKind
	text, callID string
	call         call
	tokens       int
	// charged is the size at which the service last heard of it.
	charged int
}

type reply struct {
	call   call
	input  string
	folded bool
}

// marker is one that was handed out.
type marker struct {
	id string
	// raw is what it replaced, and text is that with JSON escapes undone.
	raw, text string
	// gap means that lean left the text out, so the reader never had it.
	gap bool
	// inLine means that it came from a search, and may begin and end inside a line.
	inLine bool
}

func (r *reader) fill() (tokens int) {
	for _, e := range r.history {
		tokens += e.tokens
	}
	return tokens
}

// has reports whether one entry, or one of the other texts, shows all of m's lines in a row.
func (r *reader) has(m marker, others ...string) bool {
	for _, e := range r.history {
		others = append(others, e.text)
	}
	return slices.ContainsFunc(others, func(text string) bool {
		if m.raw == m.text && json.Valid([]byte(m.raw)) && strings.Contains(text, m.raw) {
			return true
		}
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		if m.inLine {
			// A text that was cut is no JSON, and has the part only as it was escaped.
			return shows(value, m.text) || strings.Contains(text, m.raw)
		}
		return shows(value, bareLines(strings.TrimSuffix(m.text, "\n")))
	})
}

func shows(value any, lines string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(bareLines(value), lines)
	case map[string]any:
		for _, field := range value {
			if shows(field, lines) {
				return true
			}
		}
	}
	return false
}

var gutter = regexp.MustCompile(`(?m)^(\w\.go:)? *\d+(→|\t|\||: ?| │ )`)

// bareLines is fenced by newlines, so that only whole lines match.
func bareLines(text string) string { return "\n" + gutter.ReplaceAllString(text, "") + "\n" }

// justFolded reports whether this very output was folded within the last three results.
func (r *reader) justFolded(c call, input string) bool {
	return slices.Contains(r.replies[max(0, len(r.replies)-3):], reply{c, input, true})
}
