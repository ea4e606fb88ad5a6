// Package toolcall reads a tool's name and arguments, on any host: what to call
// the result in a marker, and whether it may be folded or stored.
package toolcall

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/dedup"
)

const (
	maxToolBytes    = 128
	maxSubjectBytes = 40
)

var (
	pathKeys = []string{
		"file_path", "path", "filePath", "file", "filename", "file_name", "target_file", "absolute_path",
		"notebook_path", "paths", "files", "uri",
	}
	commandKeys = []string{"command", "cmd", "code", "script", "chars"}
	queryKeys   = []string{"pattern", "query", "q", "url", "urls"}
	// wrapperKeys hold the real call's arguments when one tool dispatches to others.
	wrapperKeys = []string{"args", "arguments"}
	// incidentalKeys are those that a model changes when it asks for the same thing again.
	incidentalKeys = []string{
		"description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms", "wait_for_previous",
	}
)

// Call is what ibid needs to know of one tool call.
type Call struct {
	Tool string
	// Label names the call by what the model can see, as in "Read app.go".
	Label string
	// Name is the tool that does the work, which Tool may only dispatch to.
	Name string
	// Path is the file that the call names, if any.
	Path string
	// Hash is equal for calls that ask for the same thing.
	Hash uint64
	// Secret means that the call touches a key or credential file.
	Secret bool
	// Instructions means that it reads a file that the model must follow.
	Instructions bool
	// Expansion means that it asks ibid for a marker's text.
	Expansion bool
	// Untrusted means that its result comes from the web or another party's server.
	Untrusted bool
	// Output is what its result can hold, and Prefixes what stands before the lines.
	Output   Output
	Prefixes dedup.Prefixes

	// shellScript is parsed only when a rule asks for the call's commands.
	shellScript string
}

// Read never fails: arguments that it cannot parse are taken as a command line.
func Read(tool string, arguments []byte) Call {
	fields := parseArguments(arguments)
	call := readFields(tool, fields)
	if source := scriptSource(tool, fields); source != "" {
		call.readScript(source)
	}
	return call
}

func readFields(tool string, fields map[string]any) Call {
	output := outputOf(tool, fields)
	tool = shorten(dedup.OneLine(tool), maxToolBytes)
	if tool == "" {
		tool = "tool"
	}
	dropIncidental(fields)
	canonical, _ := json.Marshal(fields) // sorts keys, and cannot fail on decoded JSON
	call := Call{Tool: tool, Name: tool, Label: InertName(tool), Output: output, Prefixes: output.Prefixes()}
	call.Hash = xxhash.Sum64String(tool + "\x00" + string(canonical))
	call.Prefixes.Tool = tool

	call.noteTool(tool)
	call.noteValue("", fields)
	if inner, innerFields, ok := unwrap(fields); ok {
		fields = innerFields
		call.noteTool(inner)
		call.Name = inner[strings.LastIndexByte(inner, ':')+1:]
		call.Label += " " + inert(InertName(call.Name))
	}
	call.Path = textOf(fields, pathKeys...)
	call.shellScript = shellScriptOf(fields)
	if subject := subjectOf(fields); subject != "" && !call.Secret {
		call.Label += " " + subject
	}
	return call
}

func dropIncidental(fields map[string]any) {
	for _, key := range incidentalKeys {
		delete(fields, key)
	}
}

// parseArguments uses encoding/json, because stores hold each call's Hash, which is
// taken from the bytes that this library writes for the values that it has read.
func parseArguments(arguments []byte) map[string]any {
	if len(arguments) == 0 {
		return map[string]any{}
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(arguments)))
	decoder.UseNumber()
	if !json.Valid(arguments) || decoder.Decode(&value) != nil {
		value = string(arguments)
	}
	if fields, ok := objectOf(value); ok {
		return fields
	}
	return map[string]any{"command": value}
}

// objectOf reads value as an object, also one that was encoded into a string.
func objectOf(value any) (map[string]any, bool) {
	if text, ok := value.(string); ok && strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return parseArguments([]byte(text)), true
	}
	fields, ok := value.(map[string]any)
	return fields, ok
}

func unwrap(fields map[string]any) (name string, inner map[string]any, ok bool) {
	name = textOf(fields, "id", "name", "tool")
	for _, key := range wrapperKeys {
		if wrapped, isObject := objectOf(fields[key]); isObject && name != "" {
			return name, wrapped, true
		}
	}
	return "", nil, false
}

func subjectOf(fields map[string]any) string {
	if query := textOf(fields, queryKeys...); query != "" {
		return `"` + inert(query) + `"`
	}
	if file := textOf(fields, pathKeys...); file != "" {
		return inert(baseName(file))
	}
	command := textOf(fields, commandKeys...)
	if _, rest, found := strings.Cut(command, " && "); found && strings.HasPrefix(command, "cd ") {
		command = rest
	}
	if folder := textOf(fields, "dir_path"); folder != "" && command == "" {
		return inert(baseName(folder))
	}
	if patch := cmp.Or(command, textOf(fields, "input", "patch")); strings.HasPrefix(patch, patchHeader) {
		return inert(firstPatchedFile(patch))
	}
	if command == "" {
		return ""
	}
	return "`" + inert(gistOf(command)) + "`"
}

// textOf returns the first of these fields that has text. A list is joined by spaces.
func textOf(fields map[string]any, keys ...string) string {
	for _, key := range keys {
		switch value := fields[key].(type) {
		case string:
			if value != "" {
				return value
			}
		case []any:
			if words := joinWords(value); words != "" {
				return words
			}
		}
	}
	return ""
}

func joinWords(list []any) string {
	var words []string
	for _, item := range list {
		if word, ok := item.(string); ok {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func baseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }
