package dedup_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

// hostileShape makes a source and a result of about size bytes each.
type hostileShape struct {
	name string
	make func(size int) (source, result string)
}

func twice(piece func(i int) string, open, end string) func(int) (string, string) {
	return func(size int) (string, string) {
		text := open + repeatTo(size, piece) + end
		return text, text
	}
}

func always(piece string) func(int) string { return func(int) string { return piece } }

// interrupted has each piece followed by a part that differs in the result.
func interrupted(format, open, end string) func(int) (string, string) {
	return func(size int) (string, string) {
		side := func(word string) string {
			return open + repeatTo(size, func(i int) string { return fmt.Sprintf(format, i, word) }) + end
		}
		return side("old"), side("new")
	}
}

func halved(whole func(int) (string, string)) func(int) (string, string) {
	return func(size int) (string, string) {
		source, _ := whole(2 * size)
		result, _ := whole(size)
		return source, result
	}
}

func alone(whole func(int) (string, string)) func(int) (string, string) {
	return func(size int) (string, string) {
		source, result := whole(size / 2)
		return "", source + result
	}
}

const floodLine = "warning: the connection was reset, trying again\n"

var (
	filler        = strings.Repeat("some words ", 11)
	hostileShapes = []hostileShape{
		{"plain", func(size int) (string, string) { return seededLines(size), seededLines(size) }},
		{"repeated-line", twice(always(floodLine), "", "")},
		{"repeated-line-alone", alone(twice(always(floodLine), "", ""))},
		{"repeated-line-in-longer", halved(twice(always(floodLine), "", ""))},
		{"repeated-pair", twice(always(floodLine+"still waiting\n"), "", "")},
		{"two-floods", func(size int) (string, string) {
			flood := repeatTo(size/2, always(floodLine))
			return flood + flood + "a heading\n" + flood, "a heading\n" + flood
		}},
		{"flood-after-skipped-start", func(size int) (string, string) {
			flood := "{\n" + repeatTo(size, always(floodLine))
			return flood + repeatTo(2*size, always(floodLine)), flood
		}},
		{"blank-lines", twice(always("\n"), "", "")},
		{"long-line", twice(always("abcdefg "), "", "")},
		{"long-gutter", twice(always("1:"), "", "")},
		{"long-path-gutter", twice(always("a.b-1-"), "", "")},
		{"quotes", twice(always(`"a": "`), "", "")},
		{"long-strings", twice(always(`"key": "`+filler+`", `), "", "")},
		{"tiny-items", twice(always("1,"), "[", "1]")},
		{"small-items", halved(twice(always(`{"name":"the same item"},`), "[", "1]"))},
		{"deep-json", twice(always(strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+","), "[", "1]")},
		{"too-deep-json", func(size int) (string, string) {
			text := strings.Repeat("[", size/2) + strings.Repeat("]", size/2)
			return text, text
		}},
		{"imitated-markers", twice(always(marker("3 lines as above")+"\n"), "", "")},
		{"reminders", twice(always("<system-reminder>\n"), "", "</system-reminder>")},
		{"patch-headers", twice(func(i int) string { return fmt.Sprintf("*** Add File: %d.go\n", i) }, "*** Begin Patch\n", "")},
		{"runs-that-do-not-pay", interrupted("the same start of a line %[1]d "+filler+"\n%[2]s %[1]d\n", "", "")},
		{"runs-that-pay", interrupted("the same start of a line %[1]d "+strings.Repeat(filler, 4)+"\n%[2]s %[1]d\n", "", "")},
		{"runs-above", alone(interrupted("the same start of a line %[1]d "+filler+"\n%[2]s %[1]d\n", "", ""))},
		{"values-that-do-not-pay", interrupted(`{"the same start of an item":%[1]d,"a":"`+filler[:60]+`","b":"`+filler[:60]+`"},"%[2]s",`, "[", "1]")},
		{"stretches-in-one-line", interrupted("the same start of a part %[1]d "+strings.Repeat(filler, 4)+"%[2]s ", "", "")},
		{"stretches-above", alone(interrupted("part %[1]d "+prose(1, 80)+" %[2]s ", "", ""))},
		{"stretches-that-do-not-pay", interrupted("%[1]d "+prose(1, 25)+" %[2]s ", "", "")},
		{"stretch-without-edges", func(size int) (string, string) {
			word := strings.NewReplacer(" ", "", "\n", "").Replace(seededLines(size))
			return "a" + word, "b" + word
		}},
		{"many-strings", interrupted(`"the same start of a line %[1]d `+filler+`\n%[2]s",`, "[", "1]")},
	}
)

func eachSize(b *testing.B, run func(b *testing.B, size int)) {
	for _, size := range []int{100_000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprintf("%dKB", size/1000), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(size))
			run(b, size)
		})
	}
}

// BenchmarkGrowth indexes, folds and splits each shape. Where the work is linear,
// MB/s stays level from one size to the next.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range hostileShapes {
		b.Run(shape.name, func(b *testing.B) {
			eachSize(b, func(b *testing.B, size int) {
				source, result := shape.make(size)
				for b.Loop() {
					r := newReader(source)
					r.index.Fold([]string{result}, r.options)
					dedup.Split(result)
				}
			})
		})
	}
	b.Run("removed-flood", func(b *testing.B) {
		eachSize(b, func(b *testing.B, size int) {
			// The first source is large enough to put off the index's compaction.
			kept, flood := strings.Repeat("x", 3*size), repeatTo(size, always("ok then\nok\n}\nend\n"))
			result := repeatTo(size, func(i int) string { return fmt.Sprintf("ok then\nok\n}\nend\n%d\n", i) })
			for b.Loop() {
				r := newReader(kept, flood)
				r.index.Remove(2)
				r.index.Fold([]string{result}, r.options)
			}
		})
	})
}

func TestHostileShapesFoldSoundly(t *testing.T) {
	for _, shape := range hostileShapes {
		t.Run(shape.name, func(t *testing.T) {
			source, result := shape.make(30_000)
			newReader(source).fold(t, result)
		})
	}
}
