package toolcall

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// RewriteContent passes each string in a call's arguments through change, but for
// commands and patches, where text has a syntax. Every other byte stays.
func RewriteContent(arguments string, change func(string) string) string {
	decoder := jsonx.NewDecoder(arguments)
	var out strings.Builder
	at := 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return out.String() + arguments[at:]
			}
			continue
		}
		literal, err := decoder.ReadValue()
		if err != nil {
			return arguments
		}
		size := len(literal)
		text, exact := jsonx.Decode(string(literal[1 : size-1]))
		if !exact || hasSyntax(decoder.StackPointer()) {
			continue
		}
		if changed := change(text); changed != text {
			end := int(decoder.InputOffset())
			out.WriteString(arguments[at:end-size] + `"` + jsonx.Encode(changed) + `"`)
			at = end
		}
	}
}

func hasSyntax(place jsontext.Pointer) bool {
	return slices.ContainsFunc(slices.Collect(place.Tokens()), func(key string) bool {
		key = strings.ToLower(key)
		return key == "diff" || slices.Contains(scriptKeys, key) && !slices.Contains(wrapperKeys, key)
	})
}
