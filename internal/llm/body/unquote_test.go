package body

import (
	"bytes"
	"testing"
)

func FuzzUnquoteAgreesWithTheLibrary(f *testing.F) {
	for _, inside := range []string{
		``, `plain é`, `\"\\\/\b\f\n\r\t\\u0041`, `\u0000\u00E9x\u20ac`, `a\n\ud83d\ude00`, `a\ud83d`, `\ude00a`, "a\xff\\n",
	} {
		f.Add(inside)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		value, err := Parse([]byte(`"` + inside + `"`))
		if err != nil {
			return
		}
		got, exact := unquote(value.Raw())
		want, wantExact := unquoteByLibrary(nil, value.Raw())
		if !bytes.Equal(got, want) || exact != wantExact {
			t.Errorf("got %q, %v; want %q, %v", got, exact, want, wantExact)
		}
	})
}
