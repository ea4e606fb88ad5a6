package jsonx_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/text/jsonx"
)

var literals = []struct {
	raw, text string
	exact     bool
}{
	{``, "", true},
	{`plain é`, "plain é", true},
	{`\"\\\/\b\f\n\r\t`, "\"\\/\b\f\n\r\t", true},
	{`\u0000\u00E9\ufffd`, "\x00é\ufffd", true},
	{`a\ud83d\ude00b`, "a😀b", true},
	{`\\u0041`, `\u0041`, true},
	{"\xff\\n", "\xff\n", true},
	{`\ud83d`, "\ufffd", false},
	{`\ude00\ud83d\ude00`, "\ufffd😀", false},
	{`\ud83d\u0041`, "\ufffdA", false},
	{`\q`, "\ufffdq", false},
	{`\u12`, "\ufffdu12", false},
	{`\u+123`, "\ufffdu+123", false},
	{`end\`, "end\ufffd", false},
}

func TestDecode(t *testing.T) {
	for _, c := range literals {
		if text, exact := jsonx.Decode(c.raw); text != c.text || exact != c.exact {
			t.Errorf("Decode(%q) = %q, %v; want %q, %v", c.raw, text, exact, c.text, c.exact)
		}
	}
}

func TestEncodeChangesLittle(t *testing.T) {
	if got, want := jsonx.Encode("</é😀\"\\\n\t\x1b\xff"), `</é😀\"\\\n\t\u001b`+"\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOffsetsInAnyOrder(t *testing.T) {
	offsets := jsonx.NewOffsets(`a\n\u00e9\ud83d\ude00z`)
	for _, c := range [][2]int{{0, 0}, {2, 3}, {8, 21}, {4, 9}, {1, 1}, {9, 22}, {99, 22}} {
		if got := offsets.Raw(c[0]); got != c[1] {
			t.Errorf("Raw(%d) = %d, want %d", c[0], got, c[1])
		}
	}
}

func seed(f *testing.F) {
	for _, c := range literals {
		f.Add(c.raw)
		f.Add(c.text)
	}
}

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, raw string) {
		got, _ := jsonx.Decode(raw)
		var want string
		if json.Unmarshal([]byte(`"`+raw+`"`), &want) != nil {
			return
		}
		// Decode keeps the bytes that encoding/json replaces.
		if string([]rune(got)) != want {
			t.Errorf("Decode(%q) = %q, want %q", raw, got, want)
		}
	})
}

func FuzzEncodeAgreesWithEncodingJSON(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		raw, want := jsonx.Encode(text), string([]rune(text))
		var got string
		if err := json.Unmarshal([]byte(`"`+raw+`"`), &got); err != nil || got != want {
			t.Errorf("Encode(%q) = %q, which reads as %q, %v", text, raw, got, err)
		}
		if back, exact := jsonx.Decode(raw); back != want || !exact {
			t.Errorf("Decode(%q) = %q, %v", raw, back, exact)
		}
	})
}

func FuzzOffsetsCutWhereTheTextIsCut(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, raw string) {
		text, _ := jsonx.Decode(raw)
		if !utf8.ValidString(raw) {
			return
		}
		offsets := jsonx.NewOffsets(raw)
		for at := range text {
			if rest, _ := jsonx.Decode(raw[offsets.Raw(at):]); rest != text[at:] {
				t.Fatalf("%q from %d: got %q, want %q", raw, at, rest, text[at:])
			}
		}
	})
}
