package recording

import (
	"io"
	"iter"

	"github.com/ibid/ibid/internal/replay/event"
)

func isEvent(o object) bool {
	switch event.Kind(o.text("kind")) {
	case event.Call:
		return o.isString("tool")
	case event.Result, event.User, event.Assistant:
		return o.isString("text")
	case event.Usage:
		return o.has("input_tokens") || o.has("output_tokens")
	case event.Compaction:
		return true
	case "":
		// Much other JSON has a "text", so without a kind it takes more.
		return o.isString("text") && (o.has("tool") || o.has("call_id") || onlyEventFields(o))
	}
	return false
}

func onlyEventFields(o object) bool {
	for name := range o {
		switch name {
		case "kind", "session", "context", "args", "text", "is_error", "time", "project":
		default:
			return false
		}
	}
	return true
}

func readEvents(r io.Reader, _ string) iter.Seq2[event.Event, error] { return event.Read(r) }
