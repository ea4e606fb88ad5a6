package event

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// maxCount is far above any real call, and low enough that sums cannot overflow.
const maxCount = 1 << 32

// members holds the known members of an object as they were spelled. One that is
// absent or null is nil.
type members struct {
	Kind          *jsontext.Value `json:"kind"`
	Session       *jsontext.Value `json:"session"`
	Context       *jsontext.Value `json:"context"`
	CallID        *jsontext.Value `json:"call_id"`
	Tool          *jsontext.Value `json:"tool"`
	Args          *jsontext.Value `json:"args"`
	Text          *jsontext.Value `json:"text"`
	IsError       *jsontext.Value `json:"is_error"`
	CannotReplace *jsontext.Value `json:"cannot_replace"`
	Model         *jsontext.Value `json:"model"`
	Input         *jsontext.Value `json:"input_tokens"`
	CacheRead     *jsontext.Value `json:"cache_read_tokens"`
	CacheWrite    *jsontext.Value `json:"cache_write_tokens"`
	Output        *jsontext.Value `json:"output_tokens"`
	WriteHour     *jsontext.Value `json:"cache_write_1h_tokens"`
	Aside         *jsontext.Value `json:"aside"`
	Time          *jsontext.Value `json:"time"`
	Project       *jsontext.Value `json:"project"`
}

func decode(data []byte) (Event, error) {
	if data[0] != '{' {
		return Event{}, notAnObject(data)
	}
	var m members
	if err := jsonl.Unmarshal(data, &m); err != nil {
		return Event{}, err
	}
	var c converter
	e := Event{
		Kind:    cmp.Or(Kind(c.text("kind", m.Kind)), Result),
		Session: c.text("session", m.Session),
		Context: cmp.Or(c.text("context", m.Context), MainContext),
		CallID:  c.text("call_id", m.CallID),
		Tool:    c.text("tool", m.Tool),
		Literal: c.literal("text", m.Text),
		At:      timeOf(m.Time),
		Project: stringOf(m.Project),

		CannotReplace: m.CannotReplace != nil && m.CannotReplace.Kind() == 't',
	}
	if m.Args != nil {
		e.Args = []byte(*m.Args)
	}
	if e.Kind == Usage {
		e.Usage = Tokens{
			Input:      c.count("input_tokens", m.Input),
			Output:     c.count("output_tokens", m.Output),
			CacheRead:  c.count("cache_read_tokens", m.CacheRead),
			CacheWrite: c.count("cache_write_tokens", m.CacheWrite),
			Model:      c.text("model", m.Model),

			CacheUnknown: m.CacheRead == nil && m.CacheWrite == nil,
			Aside:        c.flag("aside", m.Aside),
		}
		e.Usage.CacheWriteHour = min(c.count("cache_write_1h_tokens", m.WriteHour), e.Usage.CacheWrite)
	}
	e.IsError = c.flag("is_error", m.IsError)
	if err := cmp.Or(c.err, checkKind(e.Kind, m)); err != nil {
		return Event{}, err
	}
	e.Text, _ = jsonx.Decode(e.Literal)
	return e, nil
}

// stringOf passes over a value of another type, since a file may use the name for a field of its own.
func stringOf(value *jsontext.Value) string { return new(converter).text("", value) }

func timeOf(value *jsontext.Value) time.Time {
	if value == nil {
		return time.Time{}
	}
	at, _ := ParseTime(stringOf(value))
	return at
}

// converter turns members into Go values, and keeps the first error.
type converter struct{ err error }

func (c *converter) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// literal returns a string as it is spelled between its quotes.
func (c *converter) literal(name string, value *jsontext.Value) string {
	if value == nil {
		return ""
	}
	if value.Kind() != '"' {
		c.fail("%q must be a string, not %s", name, describe(*value))
		return ""
	}
	return string((*value)[1 : len(*value)-1])
}

func (c *converter) text(name string, value *jsontext.Value) string {
	text, _ := jsonx.Decode(c.literal(name, value))
	return text
}

func (c *converter) flag(name string, value *jsontext.Value) bool {
	if value == nil {
		return false
	}
	if value.Kind() != 't' && value.Kind() != 'f' {
		c.fail("%q must be true or false, not %s", name, describe(*value))
	}
	return value.Kind() == 't'
}

func (c *converter) count(name string, value *jsontext.Value) int64 {
	if value == nil {
		return 0
	}
	// Spreadsheets and data frames write whole numbers as 12.0.
	n, err := strconv.ParseFloat(string(*value), 64)
	if err != nil || n < 0 || n > maxCount || n != math.Trunc(n) {
		c.fail("%q must be a count of tokens, not %.24s", name, *value)
	}
	return int64(n)
}

func checkKind(kind Kind, m members) error {
	switch kind {
	case Result:
		if m.Text == nil {
			return errors.New(`a result needs a "text" field`)
		}
	case Call, User, Assistant, Compaction, Usage:
	default:
		return fmt.Errorf("unknown kind %.40q: use call, result, user, assistant, usage or compaction", kind)
	}
	return nil
}

func notAnObject(data jsontext.Value) error {
	if jsonl.Unmarshal(data, new(jsontext.Value)) == nil {
		return fmt.Errorf("an event must be a JSON object, not %s", describe(data))
	}
	if string(data) == "[" {
		return errors.New("not valid JSON: the array that opens here is never closed")
	}
	return fmt.Errorf("an event must be a JSON object, but this begins %.24q", []byte(data))
}

func describe(value jsontext.Value) string {
	switch value.Kind() {
	case '"':
		return "a string"
	case '0':
		return "a number"
	case '[':
		return "an array"
	case '{':
		return "an object"
	}
	return string(bytes.TrimSpace(value))
}
