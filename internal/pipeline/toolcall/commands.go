package toolcall

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellScriptOf returns what a call hands to a shell. A list of arguments becomes one command.
func shellScriptOf(fields map[string]any) string {
	for _, key := range []string{"command", "cmd"} {
		switch command := fields[key].(type) {
		case string:
			return command
		case []any:
			return quoteWords(command)
		}
	}
	return ""
}

func quoteWords(list []any) string {
	var words []string
	for _, item := range list {
		word, _ := item.(string)
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'"'"'`)+"'")
	}
	return strings.Join(words, " ")
}

// Commands lists each simple command that the call runs, with one space between its words.
// A command that runs another, as "sudo make" and "bash -c make" do, is listed with that one.
func (c Call) Commands() []string {
	if !c.Output.Runs {
		return nil
	}
	return commandsIn(c.shellScript, 0)
}

func commandsIn(script string, depth int) (commands []string) {
	if len(script) > maxScriptBytes {
		return []string{script[:maxScriptBytes]}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		// Another shell's script still begins with its first command.
		return []string{script}
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			commands = append(commands, commandsOf(literals(call.Args), depth)...)
		}
	}
	return commands
}

func commandsOf(argv []string, depth int) []string {
	if len(argv) == 0 || depth > maxShellDepth {
		return nil
	}
	commands := []string{strings.Join(argv, " ")}
	name, args := path.Base(argv[0]), argv[1:]
	if name != argv[0] {
		commands = append(commands, strings.Join(slices.Concat([]string{name}, args), " "))
	}
	if inner, launches := launched(name, args); launches {
		return append(commands, commandsOf(inner, depth+1)...)
	}
	if slices.Contains(shells, name) && len(args) > 1 && hasOption(args[:1], "c") {
		return append(commands, commandsIn(args[1], depth+1)...)
	}
	return commands
}
