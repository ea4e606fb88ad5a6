package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ibid/ibid/internal/textfile"
)

const (
	maxFileBytes = 256 << 10
	maxProblems  = 50
)

// Load reads the file at path, which may be empty or absent, then the environment.
// It cannot fail: whatever is wrong is left out and listed in Problems, and the
// rest applies, so that one slip does not switch off every other setting.
func Load(path string) *Config {
	c := Default()
	if text, err := readText(path); err == nil {
		c = parse(path, text)
	} else if path != "" && !errors.Is(err, fs.ErrNotExist) {
		c.Problems, c.unread = append(c.Problems, err.Error()), true
	}
	c.applyEnvironment()
	for i, pattern := range c.Redact.Patterns {
		if pattern.fault != "" {
			c.Problems = append(c.Problems, fmt.Sprintf("%s: pattern %d is taken as plain text: %s", c.origins["redact.patterns"], i+1, pattern.fault))
		}
	}
	return c
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded, err := textfile.NewReader(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	data, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s: it is over 256 KiB, so it is no config", path)
	}
	return string(data), nil
}

// parse drops one bad line at a time until the rest reads.
func parse(path, text string) *Config {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	var problems []string
	redactionInDoubt := false
	for {
		c, data := Default(), []byte(strings.Join(lines, "\n"))
		line, cause := decode(data, c)
		if cause == "" {
			c.Problems = problems
			c.noteOrigins(path, data)
			c.dropAimlessRules(path)
			if redactionInDoubt {
				c.Redact.Enabled, c.origins["redact.enabled"] = true, path+": on until the problem with it is mended"
			}
			return c
		}
		if line == 0 {
			line = firstLineWith(cause, lines)
		}
		if line < 1 || line > len(lines) || len(problems) == maxProblems {
			c = Default()
			c.Problems = append(problems, fmt.Sprintf("%s: %s; all of it is ignored", path, cause))
			c.Redact.Enabled = strings.Contains(text, "redact")
			return c
		}
		first, end := statementAt(lines, line-1)
		problems = append(problems, fmt.Sprintf("%s, line %d: %s", path, first+1, cause))
		redactionInDoubt = redactionInDoubt || mayTurnOnRedaction(lines, first, end)
		clear(lines[first:end])
	}
}

// mayTurnOnRedaction reports whether dropping these lines could leave redaction off
// against the user's wish.
func mayTurnOnRedaction(lines []string, first, end int) bool {
	table := first
	for table > 0 && !strings.HasPrefix(strings.TrimSpace(lines[table]), "[") {
		table--
	}
	dropped := strings.ToLower(strings.Join(lines[first:end], "\n"))
	return strings.Contains(strings.ToLower(lines[table]+lines[first]), "redac") && !strings.HasPrefix(strings.TrimSpace(dropped), "patterns") ||
		table == first && strings.Contains(dropped, "enabled")
}

// dropAimlessRules keeps a rule whose tool or path was mistyped from applying to everything.
func (c *Config) dropAimlessRules(path string) {
	number := 0
	c.Rules = slices.DeleteFunc(c.Rules, func(rule Rule) bool {
		if number++; rule.Tool != "" || rule.Path != "" {
			return false
		}
		c.Problems = append(c.Problems, fmt.Sprintf("%s: rule %d names no tool and no path, so it is ignored", path, number))
		return true
	})
}

func (c *Config) noteOrigins(path string, data []byte) {
	var parser unstable.Parser
	parser.Reset(data)
	for table := ""; parser.NextExpression(); {
		node, key, line := parser.Expression(), "", 0
		for parts := node.Key(); parts.Next(); {
			key, line = key+"."+string(parts.Node().Data), parser.Shape(parts.Node().Raw).Start.Line
		}
		if node.Kind == unstable.KeyValue {
			key = table + key
		} else {
			table = key
		}
		c.origins[key[1:]] = fmt.Sprintf("%s, line %d", path, line)
	}
}
