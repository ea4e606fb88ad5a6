package tidy

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

// tidyEnvelope tidies what a command printed, where the host put that in a JSON
// object of one line beside a status of success. Any other JSON may be a file.
func tidyEnvelope(prints toolcall.Prints, text string) string {
	fields, ok := split(text, '{')
	if !ok || !reportsSuccess(fields) || fields.find("output") == nil || strings.Contains(text, "\n") {
		return text
	}
	changeString(fields.find("output"), func(printed string) string {
		return apply(toolcall.Output{Prints: prints}, printed, false)
	})
	return compact(fields.object())
}

func reportsSuccess(fields members) bool {
	if cause := fields.find("error"); cause != nil && *cause != "null" {
		return false
	}
	if metadata := fields.find("metadata"); metadata != nil {
		fields, _ = split(*metadata, '{')
	}
	if code := fields.find("exit_code"); code != nil {
		return *code == "0"
	}
	status := fields.find("status")
	return status != nil && *status == `"success"`
}

// tidyBrowserEnvelope prunes the snapshot in Hermes's reply, and drops its notes
// on how well the browser hides that it is automated. Other JSON may be the page itself.
func tidyBrowserEnvelope(text string) string {
	fields, ok := split(compact(text), '{')
	if !ok || fields.find("success") == nil && fields.find("snapshot") == nil {
		return text
	}
	changeString(fields.find("snapshot"), func(tree string) string {
		return apply(toolcall.Output{Prints: toolcall.Snapshot}, tree, false)
	})
	return slices.DeleteFunc(fields, func(m member) bool {
		return m.name == `"stealth_warning"` || m.name == `"stealth_features"`
	}).object() + afterDocument(text)
}
