package audit_test

import (
	"testing"

	"github.com/ibid/ibid/internal/replay/audit"
)

func TestTidied(t *testing.T) {
	for _, c := range []struct {
		name, original, tidied string
		failed, right          bool
	}{
		{"colour and frames", "\x1b[32mok\x1b[0m\n10%\r100%\n", "ok\n100%\n", false, true},
		{"a count", "a\na\na\n", "a\n[the line above appears 3 times in a row]\n", false, true},
		{"escapes", `{ "a": "caf\u00e9" }`, `{"a":"café"}`, false, true},
		{"a line is gone", "one\ntwo\n", "one\n", false, false},
		{"a value before a carriage return", "left [sku\r]\n", "]\n", false, false},
		{"a share at the end of a CRLF line", "covered 80%\r\nend\n", "end\n", false, false},
		{"two numbers become one", "4 7 0 \x1b[31m4\x1b[32m7\x1b[0m0\n", "4 7 0 470\n", false, false},
		{"frames in a failure", "10%\r100%\na\nb\nc\n", "100%\na\nb\nc\n", true, false},
		{"the end of a failure", "a\nb\nb\n", "a\nb\n", true, false},
	} {
		if err := audit.Tidied(c.original, c.tidied, c.failed); (err == nil) != c.right {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
