package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// With returns the text of the file at path with one setting changed, and everything else
// as it was. The key is dotted, and the value is written as in an environment variable.
// It refuses a file that has a problem, unless the change mends one.
func With(path, key, value string) ([]byte, error) {
	parts := strings.Split(strings.ToLower(key), ".")
	written, err := checkedValue(parts, value)
	if err != nil {
		return nil, err
	}
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	edited, err := withSetting(text, parts, written)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	before, after := parse(path, text).Problems, parse(path, edited).Problems
	switch {
	case len(edited) > maxFileBytes:
		return nil, fmt.Errorf("%s would be over 256 KiB", path)
	case len(after) > 0 && len(after) >= len(before):
		return nil, fmt.Errorf("mend the config first: %s", slices.Concat(before, after)[0])
	}
	return []byte(edited), nil
}

// checkedValue returns the value in TOML, if the setting takes it.
func checkedValue(key []string, text string) (string, error) {
	if slices.Contains([]string{ruleTable, tenantTable, operatorTable, modelTable}, key[0]) {
		return "", fmt.Errorf("each [[%s]] is a table of its own, so add it to the file with an editor", key[0])
	}
	trial := Default()
	dotted := strings.Join(key, ".")
	if !slices.ContainsFunc(trial.Settings(), func(s Setting) bool { return s.Key == dotted }) {
		return "", fmt.Errorf("%w: ibid config lists them all", unknownKey(key))
	}
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%s: the value is not UTF-8", dotted)
	}
	value := valueOf(key, text)
	if err := assign(trial, key, value); err != nil {
		return "", fmt.Errorf("%s: %w", dotted, err)
	}
	if faults := trial.patternFaults(); len(faults) > 0 {
		return "", fmt.Errorf("%s: %w", dotted, faults[0])
	}
	// The manual's examples have double quotes, which the library does not write.
	if plain, isText := value.(string); isText && strconv.Quote(plain) == `"`+plain+`"` {
		return strconv.Quote(plain), nil
	}
	field, _, _ := fieldAt(reflect.ValueOf(*trial), key)
	return asTOML(field.Interface()), nil
}

// withSetting replaces the key's statement, or adds one beside those of its section.
func withSetting(text string, key []string, value string) (string, error) {
	section, last := key[:len(key)-1], key[len(key)-1:]
	tables := readTables("", text)
	for _, t := range tables {
		for _, s := range t.statements {
			if slices.Equal(slices.Concat(t.name, s.key), key) && len(s.key) > 0 {
				return text[:s.start] + statementText(s.key, value) + text[s.end:], nil
			}
		}
	}
	for _, t := range tables {
		if slices.Equal(t.name, section) {
			return withLines(text, t.end, statementText(last, value)), nil
		}
	}
	// TOML allows no header for a section that stands above the first one.
	for _, s := range tables[0].statements {
		switch {
		case slices.Equal(s.key, section):
			return "", fmt.Errorf("%s is written in braces, so change it with an editor", section[0])
		case len(s.key) > 1 && s.key[0] == section[0]:
			return withLines(text, tables[0].end, statementText(key, value)), nil
		}
	}
	lines := []string{"[" + section[0] + "]", statementText(last, value)}
	if text != "" {
		lines = slices.Insert(lines, 0, "")
	}
	return withLines(text, len(text), lines...), nil
}

func statementText(key []string, value string) string { return strings.Join(key, ".") + " = " + value }

// withLines inserts lines at an offset, and ends them as the file's own are ended.
func withLines(text string, at int, lines ...string) string {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	before := text[:at]
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += ending
	}
	return before + strings.Join(lines, ending) + ending + text[at:]
}

// NeedsRestart reports whether a running service keeps its old value of a dotted key.
func NeedsRestart(key string) bool {
	atStart := []string{"store.max_megabytes", "serve.listen", "serve.tls_cert", "serve.tls_key", "serve.cached_contexts"}
	return slices.Contains(atStart, key)
}
