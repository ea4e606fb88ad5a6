package client_test

import (
	"testing"

	"github.com/ibid/ibid/client"
)

func TestAPlaceholderIsBlockedWhileTheServiceIsDown(t *testing.T) {
	reader := newReader(t, client.Options{Conn: &link{down: true}, Redact: true})
	for content, blocked := range map[string]bool{"key = [ibid redacted: jwt]": true, "key = none": false} {
		verdict := reader.CheckToolCall(t.Context(), client.ToolCall{Tool: "write", Arguments: []byte(`{"content":"` + content + `"}`)})
		if verdict.Err == nil || (verdict.BlockReason != "") != blocked {
			t.Errorf("%s: %+v", content, verdict)
		}
	}
}

func TestAnyYesSwitchesRedactionOn(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "1": true, "TRUE ": true, "ture": true, "": false, "false": false, "0": false} {
		t.Setenv("IBID_REDACT_ENABLED", value)
		reply := newReader(t, client.Options{Conn: &link{down: true}}).TransformToolResult(t.Context(), readOf("a", "text"))
		if reply.Withheld != want {
			t.Errorf("%q: withheld %v", value, reply.Withheld)
		}
	}
}
