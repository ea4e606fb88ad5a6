package pipeline

import (
	"testing"

	"github.com/ibid/ibid/internal/pipeline/toolcall"
)

func TestOnlyTheSameCallIsNotReadAgain(t *testing.T) {
	const arguments = `{"path":"a.go"}`
	known := &job{Result: Result{Tool: "read", Arguments: []byte(arguments)}, call: toolcall.Call{Label: "known"}}
	e := &examiner{scope: &scope{}, incoming: []*job{known}}
	for _, c := range []struct{ tool, arguments, want string }{
		{"read", arguments, "known"},
		{"write", arguments, "write a.go"},
		{"read", `{"path":"b.go"}`, "read b.go"},
	} {
		if got := e.callOf(c.tool, []byte(c.arguments)).Label; got != c.want {
			t.Errorf("%s %s is labelled %q, want %q", c.tool, c.arguments, got, c.want)
		}
	}
}
