package toolcall

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/text/lazy"
)

// In code mode the model writes JavaScript that calls its tools, and reads only what that prints.

var (
	toolInScript = lazy.Regexp(`\btools(?:\.|\[["'])(\w+)(?:["']\])?\s*\(`)
	// escapesToSpaces keeps a word in a string literal apart from the line break after it.
	escapesToSpaces = strings.NewReplacer(`\\`, `\`, `\n`, " ", `\r`, " ", `\t`, " ", `\"`, " ", `\'`, " ")
)

// script is what a piece of JavaScript does with the host's tools.
type script struct {
	calls []scriptCall
	// plain means that it only prints its calls' results as they are, and words of its own.
	plain bool
}

type scriptCall struct {
	Tool string
	// Fields are the arguments, with true for each one that is computed.
	Fields map[string]any
	// literal means that no argument is computed.
	literal bool
}

// scriptSource returns the JavaScript of a call to Codex's exec or pi's codemode. Other hosts
// have a shell named exec, so the text must also call a tool.
func scriptSource(tool string, fields map[string]any) string {
	var source string
	switch tool {
	case "exec":
		source = textOf(fields, "input", "command")
	case "codemode":
		source = textOf(fields, "code")
	}
	if !toolInScript().MatchString(source) {
		return ""
	}
	return source
}

// output is what the script can print. A command's result object is printed as one line of JSON.
func (s script) output() Output {
	if !s.plain {
		return Output{Prints: Unknown, Runs: true}
	}
	output := Output{Runs: true, Enveloped: true}
	for _, call := range s.calls {
		switch call.Tool {
		case "exec_command", "shell_command", "bash":
			output.Prints |= printedByRun(nil, call.Fields)
		case "apply_patch":
			// Its receipt lists the files.
			output.Prints |= Paths
		case "update_plan":
		default:
			output.Prints |= Unknown
		}
	}
	return output
}

// shellScript joins the commands that the script spells out.
func (s script) shellScript() string {
	var commands []string
	for _, call := range s.calls {
		commands = append(commands, shellScriptOf(call.Fields))
	}
	return strings.Join(commands, "\n")
}

// subject names the script by its first call, as the model wrote it. It is empty if that says nothing.
func (s script) subject() string {
	first := s.calls[0]
	subject := subjectOf(first.Fields)
	if textOf(first.Fields, commandKeys...) == "" {
		if first.Tool == "exec_command" {
			return ""
		}
		subject = strings.TrimSpace(inert(InertName(first.Tool)) + " " + subject)
	}
	if len(s.calls) > 1 {
		return subject + " etc."
	}
	return subject
}

// request is equal for scripts that make the same calls, whatever they name their variables.
// It is empty if the calls are not all spelled out.
func (s script) request() []byte {
	if !s.plain {
		return nil
	}
	for _, call := range s.calls {
		if !call.literal {
			return nil
		}
		dropIncidental(call.Fields)
	}
	canonical, _ := json.Marshal(s.calls) // sorts keys, and cannot fail on strings
	return canonical
}

// readScript corrects what was read of a call whose arguments turn out to be this JavaScript.
func (c *Call) readScript(source string) {
	s := parseScript(source)
	c.noteScript(source, s)
	c.Label = c.Tool
	if !c.Secret {
		c.Label += " " + scriptSubject(source, s)
	}
	// A shell command that only quotes such a call is not JavaScript, and stays as it was read.
	if len(s.calls) == 0 {
		return
	}
	c.Output = s.output()
	c.shellScript = s.shellScript()
	c.Prefixes = c.Output.Prefixes()
	c.Prefixes.Tool = c.Tool
	if request := s.request(); request != nil {
		c.Hash = xxhash.Sum64String(c.Tool + "\x00" + string(request))
	}
}

// noteScript looks at all of the source, since a path or a tool may be named outside any
// call, and the source may be too long to parse.
func (c *Call) noteScript(source string, s script) {
	c.noteCommand(escapesToSpaces.Replace(source))
	for _, match := range toolInScript().FindAllStringSubmatch(source, -1) {
		c.noteTool(match[1])
	}
	for _, call := range s.calls {
		c.noteValue("", call.Fields)
	}
}

// scriptSubject falls back on the start of the source, less the line of options that may open it.
func scriptSubject(source string, s script) string {
	if strings.HasPrefix(source, "// @exec:") {
		_, source, _ = strings.Cut(source, "\n")
	}
	start := "`" + inert(source) + "`"
	if len(s.calls) == 0 {
		return start
	}
	return cmp.Or(s.subject(), start)
}
