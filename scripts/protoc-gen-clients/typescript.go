package main

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
)

var typeScriptScalars = scalars{text: "string", whole: "number", fraction: "number", truth: "boolean"}

func writeTypeScriptAPI(out output, api *protogen.File) {
	out.P("// The API in protobuf's JSON form. A field at its default is absent from a response.")
	out.P()
	out.P("/** Bytes, in base64. */")
	out.P("export type Bytes = string;")
	for _, enum := range api.Enums {
		out.P()
		out.comment("", enum.Comments)
		out.P("export type ", enum.Desc.Name(), " =\n  | ", strings.Join(quotedValues(enum), "\n  | "), ";")
	}
	for _, message := range api.Messages {
		out.P()
		out.comment("", message.Comments)
		writeInterface(out, message)
	}

	out.P()
	out.P("export interface Methods {")
	for _, method := range methodsOf(api) {
		request, response := method.Input.Desc.Name(), method.Output.Desc.Name()
		out.P("  ", method.Desc.Name(), ": { request: ", request, "; response: ", response, " };")
	}
	out.P("}")
	out.P()
	out.P("export const methods = {")
	for _, method := range methodsOf(api) {
		path := strconv.Quote(pathOf(method))
		out.P("  ", method.Desc.Name(), ": { path: ", path, ", tellsOfRedaction: ", tellsOfRedaction(method), " },")
	}
	out.P("} as const;")
}

func writeInterface(out output, message *protogen.Message) {
	if len(message.Fields) == 0 {
		out.P("export type ", message.Desc.Name(), " = Record<string, never>;")
		return
	}
	out.P("export interface ", message.Desc.Name(), " {")
	for _, field := range message.Fields {
		name := typeOf(field, typeScriptScalars)
		if field.Desc.IsList() {
			name += "[]"
		}
		out.comment("  ", field.Comments)
		out.P("  ", field.Desc.JSONName(), "?: ", name, ";")
	}
	out.P("}")
}
