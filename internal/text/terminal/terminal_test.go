package terminal_test

import (
	"testing"

	"github.com/ibid/ibid/internal/text/terminal"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{terminal.Text("a\tb\r\nc é"), "a\tb\nc é"},
		{terminal.Text("\x1b[2J\r\u009b\u202e"), `\u001b[2J\u000d\u009b\u202e`},
		{terminal.Text("\x9b2J"), "\ufffd2J"},
		{terminal.Line("a\tb\nc"), `a b\nc`},
		{terminal.Number(999), "999"},
		{terminal.Number(1234567), "1,234,567"},
		{terminal.Number(-123456), "-123,456"},
		{terminal.Percent(1, 8), "12.5%"},
		{terminal.Percent(0, 0), "0.0%"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
