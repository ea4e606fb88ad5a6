package tidy

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/toolcall"
)

// tidyEnvelope tidies what a command printed, where the host put that in a JSON
// object of one line beside its status. Any other JSON may be a file.
func tidyEnvelope(prints toolcall.Prints, text string) string {
	fields, ok := split(text, '{')
	hasStatus := fields.find("exit_code") != nil || fields.find("status") != nil || fields.find("metadata") != nil
	if !ok || !hasStatus || fields.find("output") == nil || strings.Contains(text, "\n") {
		return text
	}
	changeString(fields.find("output"), func(printed string) string { return apply(toolcall.Output{Prints: prints}, printed) })
	return compact(fields.object())
}

// tidyBrowserEnvelope prunes the snapshot in Hermes's reply, and drops its notes
// on how well the browser hides that it is automated.
func tidyBrowserEnvelope(text string) string {
	fields, ok := split(text, '{')
	if !ok {
		return text
	}
	changeString(fields.find("snapshot"), func(tree string) string { return apply(toolcall.Output{Prints: toolcall.Snapshot}, tree) })
	return slices.DeleteFunc(fields, func(m member) bool {
		return m.name == `"stealth_warning"` || m.name == `"stealth_features"`
	}).object() + afterDocument(text)
}
