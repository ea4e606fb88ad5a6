package tidy_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ibid/ibid/internal/replay/audit"
)

// These tests know what a tool meant, since they print its output themselves.

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5), func(drawn []string) string {
		return strings.Join(drawn, "")
	})
}

var count = regexp.MustCompile(`^\[the line above appears (\d+) times in a row\]$`)

// withCopies reads the counts in a log as a model is meant to.
func withCopies(log string) string {
	var lines []string
	for line := range strings.SplitSeq(log, "\n") {
		if match := count.FindStringSubmatch(line); match != nil {
			n, _ := strconv.Atoi(match[1])
			lines = append(lines, slices.Repeat(lines[len(lines)-1:], n-1)...)
		} else {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func TestAPrintedValueCanBeReadBack(t *testing.T) {
	values := joined("a", "7", " ", "\t", "\r", "\n", "\n\n", "\r\n", "\b", "5%", waiting+waiting+waiting,
		"\x1b[31m1\x1b[0m", "\x1b[32m2\x1b[0m", "\x1b[7m \x1b[0m", "\x1b[9mx\x1b[0m", "\x1b[2D", "\x1b[1A")
	rapid.Check(t, func(t *rapid.T) {
		value := "<" + values.Draw(t, "value") + ">"
		got := apply(toolResult{
			Tool: "Bash", Arguments: []byte(command("npm test")), Text: noisyLog + value + "\n",
		})
		if !strings.Contains(withCopies(got), value) {
			t.Fatalf("%q is not in %q", value, got)
		}
	})
}

func FuzzAFailureCanBeReadBack(f *testing.F) {
	f.Add(noisyLog, uint8(1))
	f.Add(waiting, uint8(40))
	f.Fuzz(func(t *testing.T, text string, copies uint8) {
		log := strings.Repeat(text, int(copies)) + noisyLog
		got := apply(toolResult{Tool: "Bash", Arguments: []byte(command("npm test")), Text: log, Failed: true})
		if got != log && withCopies(got) != log {
			t.Fatalf("%q became %q", log, got)
		}
	})
}

// The audit judges real sessions, so it must pass whatever is made of these parts.
func TestMixedOutputPassesTheAudit(t *testing.T) {
	pieces := []string{"\n", "\r", " ", "  ", "x", "7", "/", ":", "\\", "\"", "\x1b[1m", "\x1b[0m", "\x1b[1G", "9%", "100%"}
	for _, c := range cases {
		pieces = append(pieces, c.text)
		pieces = slices.AppendSeq(pieces, strings.Lines(c.text))
	}
	rapid.Check(t, func(t *rapid.T) {
		c, text := rapid.SampledFrom(cases).Draw(t, "call"), joined(pieces...).Draw(t, "text")
		failed := rapid.Bool().Draw(t, "failed")
		got := apply(toolResult{Tool: c.tool, Arguments: []byte(c.arguments), Text: text, Failed: failed})
		if err := audit.Tidied(text, got, failed); err != nil {
			t.Fatalf("%v: %q became %q", err, text, got)
		}
	})
}

func TestEveryHitStaysWithItsFile(t *testing.T) {
	names := joined("a.go", "b", "/c", ":15:", ":16:", "-2-", "-3-", "T10", ".log", " d")
	texts := joined("x", " ", ":4:", "-5-", "e.go", "/")
	rapid.Check(t, func(t *rapid.T) {
		var lines, owners []string
		for _, name := range rapid.SliceOfNDistinct(names, 1, 4, rapid.ID).Draw(t, "names") {
			path := "services/billing/exports/f" + name
			first, size := rapid.IntRange(1, 4).Draw(t, "first"), rapid.IntRange(1, 3).Draw(t, "size")
			hit := rapid.IntRange(0, size-1).Draw(t, "hit")
			for i := range size {
				form := "%s-%d-%s"
				if i == hit || rapid.Bool().Draw(t, "also") {
					form = "%s:%d:%s"
				}
				lines = append(lines, fmt.Sprintf(form, path, first+i, texts.Draw(t, "text")))
				owners = append(owners, path)
			}
		}
		got := apply(toolResult{
			Tool: "Bash", Arguments: []byte(command("grep -rn -C2 x")), Text: strings.Join(lines, "\n"),
		})
		heading, next := "", 0
		for line := range strings.SplitSeq(got, "\n") {
			switch {
			case line == "":
				heading = ""
			case next == len(lines):
				t.Fatalf("too many lines in\n%s", got)
			case heading == "" && line == lines[next], heading == owners[next] && line == lines[next][len(heading)+1:]:
				next++
			case heading == "" && line == owners[next]+":":
				heading = owners[next]
			case heading == "" && strings.HasSuffix(line, "/"):
				t.Skip("grouped as a listing")
			default:
				t.Fatalf("%q is not of %s in\n%s", line, owners[next], got)
			}
		}
		if next < len(lines) {
			t.Fatalf("%q is not in\n%s", lines[next], got)
		}
	})
}
