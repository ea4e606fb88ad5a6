package config

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Setting is one key as it is in force.
type Setting struct {
	// Key is dotted, as in "command.timeout". Value is in TOML.
	Key   string `json:"key"`
	Value string `json:"value"`
	// From is "default", a file and line, or a variable's name.
	From string `json:"from"`
}

// Settings lists every key in the order of the documentation.
func (c *Config) Settings() []Setting { return c.appendSettings(nil, "", reflect.ValueOf(*c)) }

func (c *Config) appendSettings(settings []Setting, prefix string, table reflect.Value) []Setting {
	for field, value := range table.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "" || name == "-" {
			continue
		}
		if value.Kind() == reflect.Struct && value.Type().Field(0).Tag.Get("toml") != "" {
			settings = c.appendSettings(settings, name+".", value)
			continue
		}
		from := c.origins[prefix+name]
		if from == "" {
			from = "default"
		}
		settings = append(settings, Setting{Key: prefix + name, Value: asTOML(value.Interface()), From: from})
	}
	return settings
}

func asTOML(value any) string {
	var out bytes.Buffer
	_ = toml.NewEncoder(&out).SetTablesInline(true).Encode(map[string]any{"v": value}) // it was read from TOML
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "v = "))
}

// Variable returns the environment variable that overrides a dotted key.
func Variable(key string) string {
	return "IBID_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func (c *Config) applyEnvironment() {
	for _, setting := range c.Settings() {
		name := Variable(setting.Key)
		text := strings.TrimSpace(os.Getenv(name))
		if text == "" {
			continue
		}
		key := strings.Split(setting.Key, ".")
		c.decode([]table{{statements: []statement{{key: key, value: valueOf(key, text), origin: name}}}})
	}
}

// valueOf reads a variable as people write it in a shell: text needs no quotes, and a
// switch takes the words that the clients take.
func valueOf(key []string, text string) any {
	field, _, _ := fieldAt(reflect.ValueOf(Config{}), key)
	switch word := strings.ToLower(text); {
	case field.Kind() != reflect.Bool:
	case slices.Contains([]string{"true", "1", "yes", "on"}, word):
		return true
	case slices.Contains([]string{"false", "0", "no", "off"}, word):
		return false
	}
	var parsed struct{ Value any }
	if toml.Unmarshal([]byte("value = "+text), &parsed) != nil {
		return text
	}
	if _, quoted := parsed.Value.(string); !quoted && field.Kind() == reflect.String {
		return text
	}
	return parsed.Value
}
