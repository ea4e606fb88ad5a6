package jsonx

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode undoes the escapes in raw, a literal without its quotes. Bytes that
// are not UTF-8 are kept. It reports false if the text cannot be encoded back
// to what raw meant: a lone surrogate or a bad escape becomes U+FFFD.
func Decode(raw string) (text string, exact bool) {
	if !strings.Contains(raw, `\`) {
		return raw, true
	}
	var out strings.Builder
	out.Grow(len(raw))
	exact = true
	for {
		at := strings.IndexByte(raw, '\\')
		if at < 0 {
			out.WriteString(raw)
			return out.String(), exact
		}
		r, size, ok := unescape(raw[at:])
		out.WriteString(raw[:at])
		out.WriteRune(r)
		raw, exact = raw[at+size:], exact && ok
	}
}

// unescape reads the escape that s begins with.
func unescape(s string) (r rune, size int, ok bool) {
	if len(s) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2, true
		}
	}
	first, ok := codeUnit(s)
	switch {
	case !ok:
		return utf8.RuneError, 1, false
	case !utf16.IsSurrogate(first):
		return first, 6, true
	}
	if second, ok := codeUnit(s[6:]); ok {
		if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
			return r, 12, true
		}
	}
	return utf8.RuneError, 6, false
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}

// Encode escapes text for the inside of a literal, changing as little as JSON
// allows. Each byte that is not UTF-8 becomes U+FFFD.
func Encode(text string) string { return string(AppendEncoded(make([]byte, 0, len(text)), text)) }

// AppendEncoded appends what [Encode] returns.
func AppendEncoded(out []byte, text string) []byte {
	for {
		plain := plainPrefix(text)
		out = append(out, text[:plain]...)
		if plain == len(text) {
			return out
		}
		r, size := utf8.DecodeRuneInString(text[plain:])
		text = text[plain+size:]
		if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
			out = append(out, '\\', `"\nrt`[i])
		} else if r < ' ' {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

// plainPrefix returns how many of the first bytes are ASCII that needs no escape.
func plainPrefix(text string) int {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			return i
		}
	}
	return len(text)
}

// Offsets maps offsets in a decoded text to offsets in its literal. It is
// quickest when asked in rising order.
type Offsets struct {
	raw           string
	inRaw, inText int
}

// NewOffsets maps into raw, a literal without its quotes.
func NewOffsets(raw string) *Offsets { return &Offsets{raw: raw} }

// Raw returns where the character at offset in the decoded text begins.
func (o *Offsets) Raw(offset int) int {
	if offset < o.inText {
		o.inRaw, o.inText = 0, 0
	}
	for o.inText < offset && o.inRaw < len(o.raw) {
		inRaw, inText := 1, 1
		if o.raw[o.inRaw] == '\\' {
			var r rune
			r, inRaw, _ = unescape(o.raw[o.inRaw:])
			inText = utf8.RuneLen(r)
		}
		o.inRaw += inRaw
		o.inText += inText
	}
	return o.inRaw
}

// Escape encodes text for a place that lies within so many strings.
func Escape(text string, escapes int) string {
	for range escapes {
		text = Encode(text)
	}
	return text
}

// Unescape decodes text that lay within so many strings.
func Unescape(text string, escapes int) string {
	for range escapes {
		text, _ = Decode(text)
	}
	return text
}
