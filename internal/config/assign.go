package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

var errUnknownKey = errors.New("unknown key")

// fieldAt follows a key through a struct's toml tags.
func fieldAt(value reflect.Value, key []string) (field reflect.Value, optional, found bool) {
	if len(key) == 0 || value.Kind() != reflect.Struct {
		return field, false, false
	}
	for description, member := range value.Fields() {
		name, options, _ := strings.Cut(description.Tag.Get("toml"), ",")
		if name != key[0] || name == "" || name == "-" {
			continue
		}
		if len(key) > 1 {
			return fieldAt(member, key[1:])
		}
		return member, options == "omitempty", true
	}
	return field, false, false
}

// assign sets the field that a key names in the struct that target points to. On an
// error the field stays as it was.
func assign(target any, key []string, value any) error {
	field, optional, found := fieldAt(reflect.ValueOf(target).Elem(), key)
	if !found {
		return errUnknownKey
	}
	if optional && value == "" && field.Kind() == reflect.String {
		return nil
	}
	converted := reflect.New(field.Type()).Elem()
	if err := convert(converted, value); err != nil {
		return err
	}
	field.Set(converted)
	return nil
}

// convert stores a TOML value. The library would set a named string or number without
// calling its UnmarshalText.
func convert(into reflect.Value, value any) error {
	list, isList := value.([]any)
	if checked, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if _, isTable := value.(map[string]any); isTable || isList {
			return wrongType("a single value")
		}
		return checked.UnmarshalText(fmt.Append(nil, value))
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return convert(into.Elem(), value)
	case reflect.Slice:
		if !isList {
			return wrongType("a list in [ ]")
		}
		return convertList(into, list)
	case reflect.String:
		return convertPlain[string](into, value, "text in quotes")
	case reflect.Bool:
		return convertPlain[bool](into, value, "true or false")
	case reflect.Struct:
		return wrongType("a table")
	default:
		return convertCount(into, value)
	}
}

func convertList(into reflect.Value, list []any) error {
	into.Set(reflect.MakeSlice(into.Type(), len(list), len(list)))
	for i, element := range list {
		if err := convert(into.Index(i), element); err != nil {
			return err
		}
	}
	return nil
}

func convertPlain[T any](into reflect.Value, value any, wanted string) error {
	if _, ok := value.(T); !ok {
		return wrongType(wanted)
	}
	into.Set(reflect.ValueOf(value).Convert(into.Type()))
	return nil
}

func convertCount(into reflect.Value, value any) error {
	number, ok := value.(int64)
	if !ok {
		return wrongType("a whole number")
	}
	if number < 0 || into.OverflowUint(uint64(number)) {
		return fmt.Errorf("%d is not between 0 and %d", number, ^uint64(0)>>(64-into.Type().Bits()))
	}
	into.SetUint(uint64(number))
	return nil
}

func wrongType(wanted string) error {
	return fmt.Errorf("the value has the wrong type: it must be %s", wanted)
}
