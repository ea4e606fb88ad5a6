package dedup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

const fromFirst = ` as in Read f1, from "value01 := compute"`

const unnumbered = ` as in Read f1, unnumbered there, from "value01 := compute"`

type matchCase struct{ name, source, result, want string }

func items(from, to int) string {
	var all []string
	for n := from; n <= to; n++ {
		all = append(all, fmt.Sprintf(`{"id":%d,"name":"item number %d","price":1.50,"tags":["red","round"]}`, n, n))
	}
	return "[" + strings.Join(all, ",") + "]"
}

func hit(path, score, snippet string) string {
	return fmt.Sprintf(`{"path":%q,"score":%s,"snippet":%s}`, path, score, quoted(snippet))
}

func matchCases() []matchCase {
	body, hunk := code(1, 8), lines("@@ -1,8 +1,8 @@")
	file, whole := join(body), marker("8 lines"+fromFirst)+"\n"
	other, otherWhole := join(code(11, 18)), marker(`8 lines as in Read f1, from "value11 := compute"`)+"\n"
	head, ones, flood := strings.TrimSuffix(items(1, 9), "]"), strings.Repeat(",1", 40), strings.Repeat(floodLine, 100)
	const fromFirstItem = ` as in Read f1, from {"id":1,"name":"item…`
	cases := []matchCase{
		{"the same text", file, file, whole},
		{"no final newline", file, strings.TrimSuffix(file, "\n"), strings.TrimSuffix(whole, "\n")},
		{"amid new text", file, "before\n" + file + "after\n", "before\n" + whole + "after\n"},
		{"part of a source", join(code(1, 30)), other, otherWhole},
		{"shifted numbers", join(numbered("%d→", 1, body)), join(numbered("%d→", 98, body)), marker(`lines 98-105 as lines 1-8 in Read f1, from "value01 := compute"`) + "\n"},
		{"one gutter for another", join(numbered("%6d\t", 1, body)), join(numbered("%d: ", 3, body)), marker(`lines 3-10 as lines 1-8 in Read f1, from "value01 := compute"`) + "\n"},
		{"a jump in the numbers", file + other, join(numbered("%d:", 1, body), numbered("%d:", 50, code(11, 18))),
			marker("lines 1-8"+unnumbered) + "\n" + strings.Replace(otherWhole, "8 lines as in Read f1", "lines 50-57 as in Read f1, unnumbered there", 1)},
		{"CRLF", crlf(file), crlf("new\n" + file + "end\n"), crlf("new\n" + whole + "end\n")},
		{"CRLF under a gutter", crlf(file), crlf(join(numbered("%d→", 1, body))), marker("lines 1-8"+unnumbered) + "\r\n"},
		{"CRLF in a JSON string", crlf(file), inJSON(crlf(file)), inJSON(crlf(whole))},
		{"into a JSON string", file, inJSON("é\t\"new\"\n" + file), inJSON("é\t\"new\"\n" + whole)},
		{"out of a JSON string", inJSON(file), file, whole},
		{"into a nested string", file, inJSON(inJSON(file)), inJSON(inJSON(whole))},
		{"out of a nested string", inJSON(inJSON(file)), file, whole},
		{"a JSON Lines record", file, "{}\n" + inJSON(file) + "\n", "{}\n" + inJSON(whole) + "\n"},
		{"array items", items(1, 9), items(2, 10), "[" + quoted(marker(`8 items as in Read f1, from {"id":2,"name":"item…`)) + "," + items(10, 10)[1:]},
		{"tiny items after large ones", head + ",1,2,3]", head + ",1,2,34]", "[" + quoted(marker("11 items"+fromFirstItem+` to …tags":["red","round"]},1,2`)) + ",34]"},
		{"a flood of tiny items", head + ones + ",2]", head + ones + ",3]", "[" + quoted(marker("24 items"+fromFirstItem+" to …,1,1,1,1,1,1,1,1,1,1")) + ones[30:] + ",3]"},
		{"a flood of one line", flood, flood, marker(`100 lines as in Read f1, from the 1st "warning: the" to "warning: the connection was reset, trying again"`) + "\n"},
		{"an array", items(1, 9), `{"all":` + items(1, 9) + "}", `{"all":` + quoted(marker(`array as in Read f1, from [{"id":1,"name":"item…`)) + "}"},
		{"reordered search hits",
			"[" + hit("a.md", "0.9", file) + "," + hit("b.md", "0.80", other) + "]",
			"[" + hit("b.md", "0.80", other) + "," + hit("c.md", "0.7", "new") + "," + hit("a.md", "0.5", file) + "]",
			"[" + hit("b.md", "0.80", otherWhole) + "," + hit("c.md", "0.7", "new") + "," + hit("a.md", "0.5", whole) + "]"},
		{"inside the result", "", file + "again\n" + file, file + "again\n" + marker(`8 lines as above, from "value01 := compute"`) + "\n"},
	}
	for format, path := range map[string]string{
		"%6d→": "", "%6d\t": "", "%d|": "", "%d| ": "", "%4d │ ": "", "%d:": "", "%d: ": "", "%d-": "", "%d  ": "",
		"src/app.go:%d:": "src/app.go ", "v1.2-3-app.go:%d:": "v1.2-3-app.go ", "src/my-app.go-%d-": "src/my-app.go ",
	} {
		text := join(numbered(format, 40, body))
		cases = append(cases,
			matchCase{"result with " + format, file, text, marker(path+"lines 40-47"+unnumbered) + "\n"},
			matchCase{"source with " + format, text, file, marker(`8 lines as lines 40-47 in Read f1, from "value01 := compute"`) + "\n"})
	}
	for sign, word := range map[string]string{"+": "added", "-": "removed", " ": "context"} {
		// A few changed lines would stay.
		long := code(1, 24)
		diff := join(hunk, prefixed(sign, long))
		const ends = fromFirst + ` to "value24 := compute"`
		cases = append(cases,
			matchCase{word + " in the result", join(long), diff, join(hunk, lines(marker("24 "+word+" lines"+ends)))},
			matchCase{word + " in the source", diff, join(long), marker("24 lines"+ends) + "\n"})
	}
	slices.SortFunc(cases, func(a, b matchCase) int { return strings.Compare(a.name, b.name) })
	return cases
}

func (r *reader) want(t *testing.T, result, want string) {
	t.Helper()
	if got, _ := r.fold(t, result); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMatches(t *testing.T) {
	for _, c := range matchCases() {
		t.Run(c.name, func(t *testing.T) { newReader(c.source).want(t, c.result, c.want) })
	}
}

func TestNearMissesStayWhole(t *testing.T) {
	// Six lines pay for a marker, and four do not.
	body, hunk := code(1, 6), lines("@@ -1,6 +1,6 @@")
	file := join(body)
	newReader(file).want(t, file, marker("6 lines"+fromFirst)+"\n")
	for _, c := range []struct{ name, source, result string }{
		{"short", file, join(body[:4])},
		{"reindented", file, join(prefixed("  ", body))},
		{"tabs for spaces", join(prefixed("    ", body)), join(prefixed("\t", body))},
		{"reindented under a gutter", join(numbered("%d→", 1, body)), join(numbered("%d→ ", 1, body))},
		{"moved by a space under a spaced gutter", join(numbered("%d: ", 1, body)), join(numbered("%d:  ", 1, body))},
		{"trailing space", file, strings.ReplaceAll(file, "\n", " \n")},
		{"other line endings", file, crlf(file)},
		{"swapped lines", file, join(body[:2], lines(body[3], body[2]), body[4:])},
		{"a deleted line", join(code(1, 7)), join(code(1, 3), code(5, 7))},
		{"a deleted blank line", join(body[:3], lines(""), body[3:]), file},
		{"across a marker", join(body[:3], lines(marker("9 lines as above")), body[3:]), file},
		{"across a gap", join(body[:3], lines(dedup.Gap), body[3:]), file},
		{"the gap itself", join(body[:3], lines(dedup.Gap), body[3:]), join(body[:3], lines(dedup.Gap), body[3:])},
		{"both sides of a diff", join(hunk, prefixed("-", body[:3]), prefixed("+", body[3:])), file},
		{"mixed signs", file, join(hunk, prefixed(" ", body[:3]), prefixed("+", body[3:]))},
		{"a list that is no diff", file, join(prefixed("-", body))},
		{"numbers that do not count up", file, join(prefixed("12:", body))},
		{"padded numbers", file, join(numbered("%03d:", 1, body))},
		{"hits in two files", file, join(numbered("a.go:%d:", 1, body[:3]), numbered("b.go:%d:", 4, body[3:]))},
		{"a path with two readings", join(code(1, 9)), join(numbered("a.b-01-c.d-%d-", 1, code(1, 9)))},
		{"a path that a marker would alter", join(code(1, 9)), join(numbered("a\u00a0b.go:%d:", 1, code(1, 9)))},
	} {
		t.Run(c.name, func(t *testing.T) { newReader(c.source).want(t, c.result, c.result) })
	}
}

func TestOnlyPresentSourcesMatch(t *testing.T) {
	file, list := join(code(1, 8)), items(1, 9)
	// Beside a large source, removed ones stay in the tables until a compaction.
	for _, ballast := range []string{"", seededLines(50_000)} {
		r := newReader(file, file, file, list, ballast)
		r.index.Remove(3)
		r.index.Remove(2)
		r.index.Remove(4)
		r.index.Remove(99)
		for range 2 {
			r.want(t, file, marker("8 lines"+fromFirst)+"\n")
		}
		r.want(t, list, list)
		r.index.Add(1, "other text under the same id")
		r.want(t, file, file)
		r.want(t, file, file) // a folded result has not become a source
	}
}

func TestArgumentsAreASource(t *testing.T) {
	file, r := join(code(1, 8)), newReader()
	r.index.AddArguments(1, inJSON(file))
	r.shown.Show(file)
	r.want(t, file, marker("8 lines"+fromFirst)+"\n")
}

func TestLaterBlockRefersToEarlier(t *testing.T) {
	file, r := join(code(1, 8)), newReader()
	got := r.index.Fold([]string{file, "new\n" + file}, r.options)
	if len(got) != 1 || got[0].Block != 1 || !got[0].Above || got[0].Start != 4 || got[0].End != len(file)+3 {
		t.Errorf("got %+v", got)
	}
}

func TestShortRepeatsDoNotCrowdOutALongOne(t *testing.T) {
	source, result := interrupted("line %[1]d "+filler+"\n%[2]s %[1]d\n", "", "")(200_000)
	tail := seededLines(50_000)
	if got, _ := newReader(source+tail).fold(t, result+tail); len(got) > len(result)+200 {
		t.Errorf("%d bytes of the tail are left", len(got)-len(result))
	}
}

func TestHolds(t *testing.T) {
	r := newReader(join(code(1, 8)), join(code(9, 12)), items(1, 3))
	for text, want := range map[string]bool{
		join(code(2, 5)):                     true,
		join(numbered("%d→", 7, code(2, 5))): true,
		join(prefixed("+", code(2, 5))):      true,
		strings.Trim(items(2, 3), "[]"):      true,
		join(code(7, 10)):                    false,
		join(prefixed("\t", code(2, 5))):     false,
	} {
		if got := r.index.Holds(text); got != want {
			t.Errorf("Holds(%q) = %v", text, got)
		}
	}
}
