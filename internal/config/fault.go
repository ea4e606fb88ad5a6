package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// decode returns the cause of the first thing that is wrong, and its line if known.
func decode(data []byte, c *Config) (line int, cause string) {
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(c)
	if err == nil {
		err = checkValues(reflect.ValueOf(c).Elem())
	}
	var unknown *toml.StrictMissingError
	var bad *toml.DecodeError
	switch {
	case err == nil:
		return 0, ""
	case errors.As(err, &unknown):
		line, _ = unknown.Errors[0].Position()
		return line, fmt.Sprintf("unknown key %q", strings.Join(unknown.Errors[0].Key(), "."))
	case errors.As(err, &bad):
		line, _ = bad.Position()
	}
	cause = strings.TrimPrefix(err.Error(), "toml: ")
	if kind, _, found := strings.Cut(cause, " into struct field"); found {
		cause = "the value has the wrong type (" + strings.TrimPrefix(kind, "cannot decode TOML ") + "); ibid config shows its form"
	} else if strings.HasPrefix(cause, "unexpected character") && strings.Contains(cause, "value") {
		cause += "; text needs quotes"
	}
	return line, cause
}

// checkValues runs the checks that the decoder skips: it sets a named string or
// number without calling its UnmarshalText.
func checkValues(value reflect.Value) (err error) {
	switch value.Kind() {
	case reflect.Struct:
		for field, member := range value.Fields() {
			if tag := field.Tag.Get("toml"); err == nil && tag != "" && (!member.IsZero() || !strings.HasSuffix(tag, ",omitempty")) {
				err = checkValues(member)
			}
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && err == nil; i++ {
			err = checkValues(value.Index(i))
		}
	default:
		if checked, ok := reflect.New(value.Type()).Interface().(encoding.TextUnmarshaler); ok {
			err = checked.UnmarshalText(fmt.Append(nil, value.Interface()))
		}
	}
	return err
}

// firstLineWith places a fault that came without a line, or returns zero.
func firstLineWith(cause string, lines []string) int {
	for end := 1; end <= len(lines); end++ {
		if _, found := decode([]byte(strings.Join(lines[:end], "\n")), Default()); found == cause {
			return end
		}
	}
	return 0
}

// statementAt returns the lines to drop for a fault in line at: its key and value,
// or its whole table, whose keys would otherwise fall into the table before.
func statementAt(lines []string, at int) (first, end int) {
	isTOML := func(part []string) bool {
		return toml.Unmarshal([]byte(strings.Join(part, "\n")), new(map[string]any)) == nil
	}
	isHeader := func(i int) bool { return strings.HasPrefix(strings.TrimSpace(lines[i]), "[") }
	isKey := func(i int) bool {
		key, _, found := strings.Cut(lines[i], "=")
		return found && !strings.ContainsAny(key, `"'#`)
	}
	for first = at; first > 0 && !isTOML(lines[:first]); {
		first--
	}
	for end = first + 1; end < len(lines) && !isHeader(end) && (isHeader(first) || !isKey(end)); {
		end++
	}
	return first, end
}
