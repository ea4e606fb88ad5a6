package toolcall

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ibid/ibid/internal/text/lazy"
)

// Prints is the set of things that a call's result can hold.
type Prints uint16

const (
	// Log is what a build, test or install tool writes.
	Log Prints = 1 << iota
	// Hits are lines that a search found, each behind its line number.
	Hits
	// Paths are names of files, and facts about them.
	Paths
	// Numbered is a file's text with a number before every line.
	Numbered
	// Snapshot is a browser's accessibility tree.
	Snapshot
	// Data is the answer of an API.
	Data
	// Edited is an editing tool's receipt, which may quote the file.
	Edited
	// File is a file's text as it is.
	File
	// Unknown is anything, so it may be a file's text too.
	Unknown
	// Diff comes with File, and means that a sign stands before each line.
	Diff
)

// Any reports whether p has one of kinds.
func (p Prints) Any(kinds Prints) bool { return p&kinds != 0 }

// Output is what can be known of a result from the call alone.
type Output struct {
	Prints
	// Reads means that the tool's job is to read a file, from line FirstLine.
	Reads     bool
	FirstLine int
	// Runs means that the tool runs commands or code.
	Runs bool
	// Enveloped means that the tool may put what was printed in a JSON object.
	Enveloped bool
	// Dispatched means that the rest describes another tool, which this one called.
	Dispatched bool
	// HitsUnnumbered and HitsSpaced mean that a search tool was told to print no line
	// numbers, and that it may print a space after them.
	HitsUnnumbered, HitsSpaced bool
}

// These are compared with the words of a tool's name, in lower case.
var (
	browserWords = []string{"browser", "playwright", "devtools", "chrome", "puppeteer"}
	editWords    = []string{"edit", "editor", "multiedit", "write", "patch", "replace"}
	runWords     = []string{"bash", "shell", "terminal", "exec", "ssh", "stdin", "process", "powershell", "python", "repl"}
	searchWords  = []string{"grep", "rg", "ripgrep"}
	listWords    = []string{"glob", "ls"}
	readWords    = []string{"read", "view", "cat", "open"}
	fileWords    = []string{
		"file", "files", "download", "blob", "object", "resource", "raw", "content", "contents", "gist", "attachment",
		"artifact", "output", "clipboard", "notebook", "source", "run", "execute", "eval", "evaluate",
	}

	searchTools    = []string{"search_files", "search_file_content"}
	listTools      = []string{"find", "list_dir", "list_files", "list_directory", "find_files"}
	envelopedTools = []string{"terminal", "execute_code", "process", "shell"}
	firstLineKeys  = []string{"offset", "start_line", "startLine", "line_offset", "from_line", "from", "view_range"}

	jsonFileName = lazy.Regexp(`(?i)\.(\w*json\w*|ipynb|lock|map|har|tfstate|webmanifest|\w+rc)\b`)
)

// Expect says what the result of a call can hold. In doubt it says Unknown.
func Expect(tool string, arguments []byte) Output { return Read(tool, arguments).Output }

func outputOf(tool string, fields map[string]any) Output {
	if inner, innerFields, ok := unwrap(fields); ok && (tool == "tool_call" || textOf(fields, commandKeys...) == "") {
		output := expect(inner[strings.LastIndexByte(inner, ':')+1:], innerFields)
		output.Dispatched = tool == "tool_call"
		if !output.Dispatched {
			// The name and arguments may as well be those of a program.
			output.Prints |= expect(tool, fields).Prints
		}
		return output
	}
	return expect(tool, fields)
}

func expect(tool string, fields map[string]any) Output {
	words := wordsOf(tool)
	named := func(names []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
	}
	givenName := tool
	tool = strings.ToLower(tool)
	command := textOf(fields, commandKeys...)
	switch {
	case named(editWords) && command == "view":
		return Output{Prints: File | Numbered, Reads: true, FirstLine: firstLineOf(fields)}
	case tool == "codemode" || tool == "wait" && fields["cell_id"] != nil:
		// Only a script's source says more. Codex's wait returns the rest of what an earlier script prints.
		return Output{Prints: Unknown, Runs: true}
	case tool == "replace" || tool == "write_file" && fields["file_path"] != nil:
		// Gemini CLI's receipts quote the file without line numbers.
		return Output{Prints: File}
	case named(editWords) && !named(runWords):
		return Output{Prints: Edited}
	case named(browserWords) && !named(fileWords) && !named(readWords) && !named(pageTextWords):
		return Output{Prints: Snapshot | Data}
	case named(browserWords):
		return Output{Prints: Unknown}
	case named(runWords) || textOf(fields, "command", "cmd", "script") != "" || command != "" && named(fileWords):
		return Output{Prints: printedByRun(words, fields), Runs: true, Enveloped: slices.Contains(envelopedTools, tool)}
	case named(searchWords) || slices.Contains(searchTools, tool):
		return searchOutput(givenName, fields)
	case named(listWords) || slices.Contains(listTools, tool):
		return Output{Prints: Paths | Data}
	case named(readWords) && (len(words) == 1 || named(fileWords) || namesFile("", fields)):
		return Output{Prints: File, Reads: true, FirstLine: firstLineOf(fields)}
	case named(readWords) || named(fileWords) || namesFile("", fields) || tool == "":
		return Output{Prints: Unknown}
	case named(storedTextWords) || pointsToText("", fields):
		return Output{Prints: Unknown}
	}
	return Output{Prints: Data}
}

func hasExtension(file string) bool { return path.Ext(strings.TrimLeft(baseName(file), ".")) != "" }

// wordsOf splits a name such as "mcp__fs__readFile" into words.
func wordsOf(tool string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range tool[:min(len(tool), maxToolBytes)] {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func printedByRun(toolWords []string, fields map[string]any) Prints {
	// Keys typed into a running program say nothing of what it prints.
	if slices.Contains(toolWords, "stdin") || slices.Contains(toolWords, "process") {
		return Unknown
	}
	if code := textOf(fields, "code"); code != "" {
		return printedByCode(code)
	}
	for _, key := range []string{"command", "cmd"} {
		switch command := fields[key].(type) {
		case string:
			// Arguments given apart may change what the command does.
			if fields["args"] == nil && fields["arguments"] == nil {
				return printedByShell(command, 0)
			}
		case []any:
			var argv []string
			for _, item := range command {
				word, _ := item.(string)
				argv = append(argv, word)
			}
			return printedByProgram(argv, 0, 0)
		}
	}
	return Unknown
}

// namesFile reports whether an argument at any depth is a path, or mentions a file of JSON.
func namesFile(key string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if namesFile(strings.ToLower(key), field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return namesFile(key, item) })
	case string:
		isPath := anyOf(pathKeyEndings, key, strings.HasSuffix) ||
			anyOf([]string{"file:", "/", "./", "../", "~/"}, value, strings.HasPrefix)
		return value != "" && isPath || strings.Contains(value, ".") && jsonFileName().MatchString(value)
	}
	return false
}

func firstLineOf(fields map[string]any) int {
	for _, key := range firstLineKeys {
		value := fields[key]
		if lines, ok := value.([]any); ok && len(lines) > 0 {
			value = lines[0]
		}
		if number, ok := value.(json.Number); ok {
			if line, err := strconv.ParseInt(number.String(), 10, 31); err == nil && line > 0 {
				return int(line)
			}
		}
	}
	return 1
}
