package design_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// isOwnStep reports whether the statement before an if's or a switch's test belongs on
// a line of its own. Only new variables for that test, or an error, may stand there.
func isOwnStep(before ast.Stmt, test ast.Node) bool {
	assignment, isAssignment := before.(*ast.AssignStmt)
	if !isAssignment {
		return before != nil
	}
	var names []string
	for _, target := range assignment.Lhs {
		name, isName := target.(*ast.Ident)
		if !isName || assignment.Tok != token.DEFINE && name.Name != "err" && name.Name != "_" {
			return true
		}
		names = append(names, name.Name)
	}
	tested := false
	ast.Inspect(test, func(node ast.Node) bool {
		name, isName := node.(*ast.Ident)
		tested = tested || isName && slices.Contains(names, name.Name)
		return true
	})
	return !tested
}

func crowdedHeaders(file *ast.File) (found []token.Pos) {
	ast.Inspect(file, func(node ast.Node) bool {
		crowded := false
		switch statement := node.(type) {
		case *ast.IfStmt:
			crowded = isOwnStep(statement.Init, statement.Cond)
		case *ast.SwitchStmt:
			var test ast.Node = statement.Body
			if statement.Tag != nil {
				test = statement.Tag
			}
			crowded = isOwnStep(statement.Init, test)
		}
		if crowded {
			found = append(found, node.Pos())
		}
		return true
	})
	return found
}

func TestHeadersHoldOnlyWhatTheyTest(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		for _, at := range crowdedHeaders(file) {
			t.Errorf("%s: put the statement before this test on a line of its own", files.Position(at))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhichHeadersAreCrowded(t *testing.T) {
	for header, want := range map[string]int{
		"if err := f(); err != nil": 0, "if _, err = f(); err != nil": 0, "switch x := f(); x": 0,
		"if m[k] = true; before[k]": 1, "if n++; n > 3": 1, "if x := f(); y": 1, "if x, err = f(); err != nil": 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f() { "+header+" {} }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(crowdedHeaders(file)); got != want {
			t.Errorf("%s: %d findings, want %d", header, got, want)
		}
	}
}
