package config

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ibid/ibid/internal/jsonstring"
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
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			continue
		}
		statement := statementFor(setting.Key, value)
		if _, cause := decode(statement, Default()); cause != "" {
			c.Problems = append(c.Problems, fmt.Sprintf("%s: %s", name, cause))
		} else if _, cause = decode(statement, c); cause == "" {
			c.origins[setting.Key] = name
		}
	}
}

// statementFor lets a string go without its quotes, as people write it in a shell.
func statementFor(key, value string) []byte {
	bare := []byte(key + " = " + value)
	if _, cause := decode(bare, Default()); cause == "" && !strings.Contains(value, "\n") {
		return bare
	}
	return []byte(key + ` = "` + jsonstring.Encode(value) + `"`)
}
