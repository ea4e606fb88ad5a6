package toolcall

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScriptBytes bounds the parser's work and its recursion.
	maxScriptBytes = 16 << 10
	// maxShellDepth bounds commands that run commands, as in "bash -c".
	maxShellDepth = 6
	// computed stands for the part of a word that only the shell can know.
	computed = "\x00"
)

// printedByShell returns all that the commands of a script can print.
func printedByShell(script string, depth int) Prints {
	if len(script) > maxScriptBytes {
		return Unknown
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return Unknown
	}
	return printedWithin(file, depth)
}

func printedWithin(node syntax.Node, depth int) Prints {
	var prints Prints
	syntax.Walk(node, func(child syntax.Node) bool {
		statement, ok := child.(*syntax.Stmt)
		if ok {
			prints |= printedByStatement(statement, 0, depth)
		}
		return !ok
	})
	return prints
}

// printedByStatement returns what a statement prints, given what is piped into it.
func printedByStatement(statement *syntax.Stmt, piped Prints, depth int) Prints {
	var prints Prints
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			if redirect.Word.Lit() != "/dev/null" {
				prints, piped = Unknown, Unknown
			}
		}
		prints |= printedWithin(redirect, depth)
	}
	switch command := statement.Cmd.(type) {
	case nil:
		return prints
	case *syntax.FuncDecl:
		// It may take the name of a known tool.
		return Unknown
	case *syntax.CallExpr:
		var own Prints
		if len(command.Args) > 0 {
			own = printedByProgram(literals(command.Args), piped, depth)
		}
		// A substitution's text may be echoed, now or through a variable. A search only looks for it.
		prints |= own
		if own != Hits|Paths && own != Numbered && printedWithin(command, depth)&^Paths != 0 {
			prints |= Unknown
		}
		return prints
	case *syntax.DeclClause:
		if printedWithin(command, depth)&^Paths != 0 {
			return Unknown
		}
		return prints
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return prints | printedByStatement(command.Y, printedByStatement(command.X, piped, depth), depth)
		}
	}
	return prints | piped | printedWithin(statement.Cmd, depth)
}

func literals(words []*syntax.Word) []string {
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = literal(word.Parts)
	}
	return argv
}

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		case *syntax.ParamExp:
			if part.Param == nil || part.Param.Value != "?" {
				text.WriteString(computed)
			}
		default:
			text.WriteString(computed)
		}
	}
	return text.String()
}
