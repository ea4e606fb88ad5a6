package event

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// lenient lets through what tools print: bad UTF-8 and halves of surrogate pairs.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// maxCount is far above any real call, and low enough that sums cannot overflow.
const maxCount = 1 << 32

// fields holds the known members of an object as they were spelled, or nil.
type fields struct {
	kind, session, context, callID, tool, args, text, isError  jsontext.Value
	cannotReplace, model, input, cacheRead, cacheWrite, output jsontext.Value
}

func (f *fields) named(name string) *jsontext.Value {
	switch name {
	case "kind":
		return &f.kind
	case "session":
		return &f.session
	case "context":
		return &f.context
	case "call_id":
		return &f.callID
	case "tool":
		return &f.tool
	case "args":
		return &f.args
	case "text":
		return &f.text
	case "is_error":
		return &f.isError
	case "cannot_replace":
		return &f.cannotReplace
	case "model":
		return &f.model
	case "input_tokens":
		return &f.input
	case "cache_read_tokens":
		return &f.cacheRead
	case "cache_write_tokens":
		return &f.cacheWrite
	case "output_tokens":
		return &f.output
	}
	return nil
}

// decoder keeps its buffers from one record to the next.
type decoder struct{ json jsontext.Decoder }

func (d *decoder) decode(data []byte) (Event, error) {
	if data[0] != '{' {
		return Event{}, notAnObject(data)
	}
	f, err := d.fields(data, data)
	if err != nil {
		// Raw control characters are rare, so only a failed line pays for them.
		if f, err = d.fields(jsonl.MaskControls(data), data); err != nil {
			return Event{}, err
		}
		if f.args != nil {
			f.args = jsonl.EscapeControls(f.args)
		}
	}
	return f.event()
}

// fields parses data and takes the values from the same offsets in original.
func (d *decoder) fields(data, original []byte) (fields, error) {
	var f fields
	d.json.Reset(bytes.NewBuffer(data), lenient...)
	if _, err := d.json.ReadToken(); err != nil {
		return f, err
	}
	for d.json.PeekKind() != '}' {
		name, err := d.json.ReadToken()
		if err != nil {
			return f, err
		}
		field := f.named(name.String())
		value, err := d.json.ReadValue()
		switch end := int(d.json.InputOffset()); {
		case err != nil:
			return f, err
		case field == nil:
		case value.Kind() == 'n':
			*field = nil
		default:
			*field = original[end-len(value) : end]
		}
	}
	_, err := d.json.ReadToken()
	return f, err
}

func (f *fields) event() (Event, error) {
	var err error
	literal := func(name string, value jsontext.Value) string {
		switch {
		case value == nil:
		case value.Kind() == '"':
			return string(value[1 : len(value)-1])
		case err == nil:
			err = fmt.Errorf("%q must be a string, not %s", name, describe(value))
		}
		return ""
	}
	text := func(name string, value jsontext.Value) string {
		s, _ := jsonx.Decode(literal(name, value))
		return s
	}
	e := Event{
		Kind:    cmp.Or(Kind(text("kind", f.kind)), Result),
		Session: text("session", f.session),
		Context: cmp.Or(text("context", f.context), MainContext),
		CallID:  text("call_id", f.callID),
		Tool:    text("tool", f.tool),
		Args:    bytes.Clone(f.args),
		IsError: f.isError.Kind() == 't',
		Literal: literal("text", f.text),

		CannotReplace: f.cannotReplace.Kind() == 't',
	}
	count := func(name string, value jsontext.Value) int64 {
		// Spreadsheets and data frames write whole numbers as 12.0.
		n, bad := strconv.ParseFloat(string(value), 64)
		if value != nil && (bad != nil || n < 0 || n > maxCount || n != math.Trunc(n)) && err == nil {
			err = fmt.Errorf("%q must be a count of tokens, not %.24s", name, value)
		}
		return int64(n)
	}
	if e.Kind == Usage {
		e.Usage = Tokens{
			Input: count("input_tokens", f.input), Output: count("output_tokens", f.output),
			CacheRead: count("cache_read_tokens", f.cacheRead), CacheWrite: count("cache_write_tokens", f.cacheWrite),
			Model: text("model", f.model),
		}
	}
	if err := cmp.Or(err, f.check(e.Kind)); err != nil {
		return Event{}, err
	}
	e.Text, _ = jsonx.Decode(e.Literal)
	return e, nil
}

func (f *fields) check(kind Kind) error {
	if k := f.isError.Kind(); f.isError != nil && k != 't' && k != 'f' {
		return fmt.Errorf(`"is_error" must be true or false, not %s`, describe(f.isError))
	}
	switch kind {
	case Result:
		if f.text == nil {
			return errors.New(`a result needs a "text" field`)
		}
	case Call, User, Assistant, Compaction, Usage:
	default:
		return fmt.Errorf("unknown kind %.40q: use call, result, user, assistant, usage or compaction", kind)
	}
	return nil
}

func notAnObject(data jsontext.Value) error {
	if data.IsValid(lenient...) {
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
