package main

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// literalOf returns a field's default. Printable text is quoted alike in all three languages.
func literalOf(field *protogen.Field) string {
	value := field.Desc.Default().String()
	if field.Desc.Kind() == protoreflect.StringKind {
		return strconv.Quote(value)
	}
	return value
}

func writeTypeScriptConstants(out output, fields []*protogen.Field) {
	for _, field := range fields {
		out.comment("", field.Comments)
		out.P("export const ", field.Desc.JSONName(), " = ", literalOf(field), ";")
	}
}

func writePythonConstants(out output, fields []*protogen.Field) {
	for _, field := range fields {
		out.comment("", field.Comments)
		out.P(strings.ToUpper(string(field.Desc.Name())), " = ", literalOf(field))
	}
}

func writeGoConstants(out output, fields []*protogen.Field) {
	out.P("// Package constants has what the clients in all languages must say and do alike.")
	out.P("package constants")
	out.P("const (")
	for _, field := range fields {
		out.comment("", field.Comments)
		out.P(field.GoName, " = ", literalOf(field))
	}
	out.P(")")
}
