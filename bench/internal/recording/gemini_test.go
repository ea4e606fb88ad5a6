package recording_test

import (
	"fmt"
	"strings"
	"testing"
)

// geminiResult spells a user's row that holds one result.
func geminiResult(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"functionResponse":{"id":%[1]q,"response":{"output":%q}}}]}`,
		id, text)
}

func TestGeminiHistoryChanges(t *testing.T) {
	replaced := func(rows ...string) string { return `{"$set":{"messages":[` + strings.Join(rows, ",") + `]}}` }
	first, second := geminiResult("a", "A"), geminiResult("b", "B")
	for name, c := range map[string]struct{ row, want string }{
		"a resume":        {replaced(geminiResult("copy", "A"), first, second), "s:A s:B s:C"},
		"masking":         {replaced(geminiResult("a", "masked"), second), "s:A s:B lost s:C"},
		"compression":     {replaced(`{"id":"sum","type":"user","content":"so far"}`, second), "s:A s:B lost s:C"},
		"a rewind":        {`{"$rewindTo":"b"}`, "s:A s:B lost s:C"},
		"an unknown type": {`{"id":"x","type":"tool"}`, `line 4: messages of the unknown type "tool" s:A s:B s:C`},
	} {
		t.Run(name, func(t *testing.T) {
			const header = `{"sessionId":"s","projectHash":"p"}`
			expectOutline(t, write(t, t.TempDir(), "log", header, first, second, c.row, geminiResult("c", "C")), c.want)
		})
	}
}
