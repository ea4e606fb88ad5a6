package main

import (
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
)

var (
	pythonScalars = scalars{text: "str", whole: "int", fraction: "float", truth: "bool"}
	pythonTruths  = map[bool]string{false: "False", true: "True"}
	wordStart     = regexp.MustCompile(`\B[A-Z]`)
)

const pythonPreamble = `"""The API in protobuf's JSON form. A field at its default is absent from a response."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, Literal, TypedDict, TypeVar

RequestT = TypeVar("RequestT")
ResponseT = TypeVar("ResponseT")

# Bytes, in base64.
Bytes = str


@dataclass(frozen=True)
class Method(Generic[RequestT, ResponseT]):
    path: str
    tells_of_redaction: bool

`

func writePythonAPI(out output, api *protogen.File) {
	out.P(pythonPreamble)
	for _, enum := range api.Enums {
		out.comment("", enum.Comments)
		out.P(enum.Desc.Name(), " = Literal[\n    ", strings.Join(quotedValues(enum), ",\n    "), ",\n]")
	}
	for _, message := range api.Messages {
		out.P("\n")
		out.comment("", message.Comments)
		writeTypedDict(out, message)
	}
	out.P("\n")
	for _, method := range methodsOf(api) {
		name := strings.ToUpper(wordStart.ReplaceAllString(string(method.Desc.Name()), "_$0"))
		out.P(name, " = Method[", method.Input.Desc.Name(), ", ", method.Output.Desc.Name(), "](")
		out.P("    ", strconv.Quote(pathOf(method)), ", tells_of_redaction=", pythonTruths[tellsOfRedaction(method)])
		out.P(")")
	}
}

func writeTypedDict(out output, message *protogen.Message) {
	out.P("class ", message.Desc.Name(), "(TypedDict, total=False):")
	if len(message.Fields) == 0 {
		out.P("    pass")
	}
	for _, field := range message.Fields {
		name := typeOf(field, pythonScalars)
		if field.Desc.IsList() {
			name = "list[" + name + "]"
		}
		out.comment("    ", field.Comments)
		out.P("    ", field.Desc.JSONName(), ": ", name)
	}
}
