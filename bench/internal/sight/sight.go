// Package sight follows what a recorded model would have had in view with old results retired,
// and finds the calls in which it used a line that only retired text has.
package sight

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// maxEscapes is how deep a text may lie in JSON strings, as a patch in a script in arguments does.
const maxEscapes = 2

// Sight is one context's texts. The zero Sight is empty.
type Sight struct {
	shown   []text
	retired []text
}

type text struct {
	// id is the marker of a retired text.
	id, raw string
	// decoded is made when it is first needed.
	decoded *string
}

func (t *text) has(line string) bool {
	if t.decoded == nil {
		t.decoded = new(jsonx.Unescape(t.raw, maxEscapes))
	}
	return strings.Contains(*t.decoded, line)
}

// Add notes a text that the model has got or written.
func (s *Sight) Add(raw string) {
	if raw != "" {
		s.shown = append(s.shown, text{raw: raw})
	}
}

// Replace puts raw in the place of the oldest text whose SHA-256 begins with digest.
func (s *Sight) Replace(digest []byte, raw string) {
	for i, t := range s.shown {
		if sum := sha256.Sum256([]byte(t.raw)); bytes.HasPrefix(sum[:], digest) {
			s.shown[i] = text{raw: raw}
			return
		}
	}
}

// Retire notes the text behind a retired result's marker.
func (s *Sight) Retire(id, raw string) { s.retired = append(s.retired, text{id: id, raw: raw}) }

// Texts returns all that is in view.
func (s *Sight) Texts() (texts []string) {
	for _, t := range s.shown {
		texts = append(texts, t.raw)
	}
	return texts
}

// Lacks returns the markers that the model must expand before it can write these events.
// Of several retired texts with a line, it takes the latest.
func (s *Sight) Lacks(events []event.Event) (ids []string) {
	if len(s.retired) == 0 {
		return nil
	}
	var fetched []text
	for _, line := range linesIn(events) {
		at := lastWith(s.retired, line)
		if at >= 0 && lastWith(fetched, line) < 0 && lastWith(s.shown, line) < 0 {
			fetched = append(fetched, s.retired[at])
			ids = append(ids, s.retired[at].id)
		}
	}
	return ids
}

func lastWith(texts []text, line string) int {
	for i := range slices.Backward(texts) {
		if texts[i].has(line) {
			return i
		}
	}
	return -1
}
