package toolcall

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/ibid/ibid/internal/text/jsonx"
)

var (
	// A plain script uses no other global name, and calls no other method. None of these
	// brings in text or changes a line of it.
	plainGlobals = strings.Fields("text JSON Promise undefined")
	plainMethods = strings.Fields("stringify all allSettled forEach map entries push join")

	// toJSONEscapes respells a literal's inside as JSON. Rarer escapes stay, and then it does not decode.
	toJSONEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`, `\'`, `'`, "\\`", "`", `\$`, `$`)
)

// parseScript finds no calls in a source that is too long or is not JavaScript.
func parseScript(source string) script {
	if source == "" || len(source) > maxScriptBytes {
		return script{}
	}
	tree, err := js.Parse(parse.NewInputString(source), js.Options{Inline: true})
	if err != nil {
		return script{}
	}
	reader := scriptReader{script{plain: true}}
	js.Walk(&reader, tree)
	return reader.script
}

type scriptReader struct{ script }

// Enter takes note of one node of the syntax tree.
func (r *scriptReader) Enter(node js.INode) js.IVisitor {
	switch node := node.(type) {
	case *js.CallExpr:
		if tool := toolCalledBy(node); tool != "" {
			r.calls = append(r.calls, readScriptCall(tool, node.Args.List))
			js.Walk(r, &node.Args)
			return nil
		}
		r.plain = r.plain && isPlainCall(node)
	case *js.DotExpr:
		// The name after the dot is no variable.
		js.Walk(r, node.X)
		return nil
	case *js.Var:
		name := globalName(node)
		r.plain = r.plain && (name == "" || slices.Contains(plainGlobals, name))
	case *js.TemplateExpr:
		r.plain = r.plain && node.Tag == nil
	case *js.NewExpr, *js.ImportStmt:
		r.plain = false
	}
	return r
}

// Exit has nothing to do.
func (*scriptReader) Exit(js.INode) {}

// globalName is empty for anything but a name that the script has not declared.
func globalName(expression js.IExpr) string {
	variable, ok := expression.(*js.Var)
	if !ok {
		return ""
	}
	for variable.Link != nil {
		variable = variable.Link
	}
	if variable.Decl != js.NoDecl {
		return ""
	}
	return string(variable.Data)
}

func toolCalledBy(call *js.CallExpr) string {
	member, ok := call.X.(*js.DotExpr)
	if !ok || globalName(member.X) != "tools" {
		return ""
	}
	return member.Y.String()
}

func isPlainCall(call *js.CallExpr) bool {
	if member, ok := call.X.(*js.DotExpr); ok {
		return slices.Contains(plainMethods, member.Y.String())
	}
	return globalName(call.X) == "text"
}

func readScriptCall(tool string, arguments []js.Arg) scriptCall {
	unread := scriptCall{Tool: tool}
	if len(arguments) != 1 {
		return unread
	}
	object, ok := arguments[0].Value.(*js.ObjectExpr)
	if !ok {
		return unread
	}
	call := scriptCall{Tool: tool, Fields: map[string]any{}, literal: true}
	for _, property := range object.List {
		// A spread or a computed name may set any field.
		if property.Name == nil || property.Name.IsComputed() {
			return unread
		}
		name := strings.Trim(string(property.Name.Literal.Data), `"'`)
		value, isLiteral := literalValue(property.Value)
		call.Fields[name] = value
		call.literal = call.literal && isLiteral
	}
	return call
}

// literalValue returns a string's text, a number or keyword as bytes, and otherwise true.
func literalValue(expression js.IExpr) (value any, isLiteral bool) {
	var quoted []byte
	switch expression := expression.(type) {
	case *js.LiteralExpr:
		if expression.TokenType != js.StringToken {
			return expression.Data, true
		}
		quoted = expression.Data
	case *js.TemplateExpr:
		if expression.Tag == nil && len(expression.List) == 0 {
			quoted = expression.Tail
		}
	}
	if quoted == nil {
		return true, false
	}
	text, exact := jsonx.Decode(toJSONEscapes.Replace(string(quoted[1 : len(quoted)-1])))
	if !exact {
		return true, false
	}
	return text, true
}
