package recording

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// unmarshal is jsonl.Unmarshal with errors in a user's words.
func unmarshal(data []byte, into any) error {
	err := jsonl.Unmarshal(data, into)
	// The library's message names Go types, which mean nothing to a user.
	var mismatch *json.SemanticError
	if !errors.As(err, &mismatch) {
		return err
	}
	if field := mismatch.JSONPointer.LastToken(); field != "" {
		return fmt.Errorf("%.40q has the wrong type", field)
	}
	return errors.New("found another value where a JSON object belongs")
}

// object is a JSON object of a shape not yet known.
type object map[string]jsontext.Value

func (o object) has(name string) bool { return o[name] != nil }

func (o object) isString(name string) bool { return o[name].Kind() == '"' }

// text returns the member name if it is a string.
func (o object) text(name string) string { return textOf(o[name]) }

func textOf(value jsontext.Value) (s string) {
	if value.Kind() == '"' {
		_ = unmarshal(value, &s)
	}
	return s
}

// first returns the first element of the member name, if that is an array of objects.
func (o object) first(name string) (first object) {
	d := jsontext.NewDecoder(bytes.NewBuffer(o[name]), jsonx.Lenient)
	if open, err := d.ReadToken(); err == nil && open.Kind() == '[' {
		_ = json.UnmarshalDecode(d, &first)
	}
	return first
}

// child returns the member name if it is an object.
func (o object) child(name string) (child object) {
	_ = unmarshal(o[name], &child)
	return child
}
