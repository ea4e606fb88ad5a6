package dedup_test

import (
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func FuzzFold(f *testing.F) {
	for _, c := range matchCases() {
		f.Add(c.source, c.result, uint8(0))
	}
	file := join(code(1, 9))
	f.Add(file, file, uint8(7))
	f.Add(file, join(code(1, 4), lines(dedup.Gap), code(5, 9)), uint8(1))
	f.Add("\xff"+file, "\xff"+file, uint8(0))
	f.Fuzz(func(t *testing.T, source, result string, flags uint8) {
		readerWith(flags, source).fold(t, result)
	})
}

// FuzzFoldDressed shows one text in two forms. Mutating a source and a result
// apart, as FuzzFold does, seldom leaves an odd line that both have.
func FuzzFoldDressed(f *testing.F) {
	odd := join(code(1, 3), lines("", "\tcafé \"😀\" \\n \x1b[0m\u2028", "12", "- item", "a.go:3:x"), code(4, 8))
	for i := range uint8(len(dresses)) {
		f.Add(odd, i, uint8(0), uint8(0), uint8(0), i)
		f.Add(odd, i+1, i+3, i, i+5, uint8(0))
		f.Add(odd, i, uint8(0), i+1, uint8(0), 8+16*i)
	}
	f.Add(odd, uint8(6), uint8(0), uint8(11), uint8(0), uint8(0))
	f.Add(items(1, 9), uint8(0), uint8(0), uint8(0), uint8(1), uint8(0))
	f.Fuzz(func(t *testing.T, text string, inner, outer, resultInner, resultOuter, flags uint8) {
		dress := func(inner, outer uint8) string {
			return wrappers[int(outer)%len(wrappers)](dresses[int(inner)%len(dresses)](text))
		}
		readerWith(flags, dress(inner, outer)).fold(t, dress(resultInner, resultOuter))
		readerWith(flags).fold(t, dress(inner, outer)+"\n"+dress(resultInner, resultOuter))
	})
}

func readerWith(flags uint8, sources ...string) *reader {
	r := newReader(sources...)
	if flags&8 != 0 {
		likelihood := dedup.Likelihood(flags >> 4 % 3)
		r.options.Prefixes = &dedup.Prefixes{
			Numbers: likelihood, FirstLine: int(flags >> 6 & 1), Hits: likelihood, SpacedHits: flags&128 != 0, Signs: likelihood,
		}
		for i, text := range sources {
			r.index.AddWith(dedup.SourceID(i+1), text, *r.options.Prefixes)
		}
	}
	r.options.Introduce, r.options.Failed, r.options.FirstLine = flags&1 != 0, flags&2 != 0, int(flags&4)
	return r
}

func withGutter(format string, first int) func(string) string {
	return func(text string) string { return join(numbered(format, first, strings.Split(text, "\n"))) }
}

func withSign(sign string) func(string) string {
	return func(text string) string { return join(lines("@@ -1 +1 @@"), prefixed(sign, strings.Split(text, "\n"))) }
}

func asIs(text string) string { return text }

var dresses = []func(string) string{
	asIs, crlf, withSign("+"), withSign("-"), withSign(" "),
	withGutter("%6d→", 1), withGutter("%d\t", 98), withGutter("%d: ", 5), withGutter("%3d │ ", 7),
	withGutter("%d  ", 1), withGutter("src/a.go:%d:", 40), withGutter("a.go-%d-", 9),
}

var wrappers = []func(string) string{
	asIs, inJSON, quoted,
	func(text string) string { return inJSON(inJSON(text)) },
	func(text string) string { return "[" + quoted(text) + ",\n" + inJSON(text) + "]" },
	func(text string) string { return "log follows\n" + inJSON(text) + "\n" + inJSON(text) },
	func(text string) string { return `{"cut": ` + quoted(text) + `, "short` },
}
