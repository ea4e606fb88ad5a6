package lean_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stage/lean"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/tokens"
)

func count(text string) int {
	counter, err := tokens.Load(tokens.Default)
	if err != nil {
		panic(err)
	}
	return counter.Count(text)
}

// shorten numbers its markers from 100000000001, and checks that they lead back to all that is gone.
func shorten(t *testing.T, result toolResult, options lean.Options) (string, []marker.Span) {
	t.Helper()
	id := 100000000000
	options.Count, options.NewID = count, func() string { id++; return strconv.Itoa(id) }
	text, gaps := shortenResult(result, options)
	checkGaps(t, result, text, gaps)
	return text, gaps
}

func checkGaps(t *testing.T, result toolResult, text string, gaps []marker.Span) {
	t.Helper()
	rest, done, replacesAll := text, 0, result.FirstLine == 0
	find := func(part string) {
		t.Helper()
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is in no gap, and not in its place in:\n%s", part, text)
		}
		rest = after
	}
	var swaps []string
	for i, gap := range gaps {
		if !strings.HasPrefix(gap.Marker, "[ibid "+gap.ID+": ") || !strings.HasSuffix(gap.Marker, "]") || strings.Contains(gap.Marker, "\n") ||
			gap.Start > gap.End || i > 0 && gap.Start < gaps[i-1].Start {
			t.Fatalf("bad gap %+v", gap)
		}
		find(result.Text[done:max(done, gap.Start)])
		find(gap.Marker)
		done, swaps = max(done, gap.End), append(swaps, gap.Marker, result.Text[gap.Start:gap.End])
		replacesAll = replacesAll && !strings.Contains(gap.Marker, " follow")
	}
	find(result.Text[done:])
	if replacesAll && !strings.Contains(result.Text, "[ibid 1") && strings.NewReplacer(swaps...).Replace(text) != result.Text {
		t.Fatalf("the gaps do not rebuild the text:\n%s", text)
	}
}

// lines formats each number from first to last, unless special has a line for it.
func lines(format string, first, last int, special map[int]string) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		line, ok := special[n]
		if !ok {
			line = fmt.Sprintf(format, n)
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

const (
	logLine      = "compiling module %d of the project with all features on"
	numberedLine = "%[1]d\t\tvalue%[1]d, err := compute(request) // returns an error"
)

func run(text string) toolResult {
	return toolResult{Tool: "Bash", Arguments: []byte(`{"command":"make"}`), Text: text}
}

func readFrom(offset int, text string) toolResult {
	return toolResult{Tool: "Read", Arguments: fmt.Appendf(nil, `{"path":"a.go","offset":%d}`, offset), Text: text}
}

func read(text string) toolResult {
	return toolResult{Tool: "read", Arguments: []byte(`{"path":"a.go","offset":101}`), Text: text}
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestExtractOfALog(t *testing.T) {
	log := lines(logLine, 1, 900, map[int]string{300: "a.c:4:1: expected ';'", 500: "Process exited with code 0", 700: "Link failed"})
	text, gaps := shorten(t, run(log), lean.Options{MaxLines: 30, Introduce: true})
	wantParts(t, text, "module 1 ", "module 900 ", "module 298 ", "a.c:4:1: expected ';'", "module 302 ", "exited with code 0", "Link failed",
		"[ibid 100000000002: output lines 303-499 left out]")
	if n := strings.Count(text, "\n"); n != 30 || strings.Count(text, "ibid expand") != 1 || !strings.Contains(gaps[0].Marker, "ibid expand "+gaps[0].ID) {
		t.Errorf("%d lines:\n%s", n, text)
	}
}

func TestErrorsOutrankTheCap(t *testing.T) {
	errors := map[int]string{}
	for n := 10; n < 900; n += 10 {
		errors[n] = fmt.Sprintf("ERROR: case %d", n)
	}
	text, gaps := shorten(t, run(lines(logLine, 1, 900, errors)), lean.Options{MaxLines: 20})
	if strings.Count(text, "ERROR") != len(errors) || len(gaps) == 0 {
		t.Errorf("got:\n%s", text)
	}
}

func TestFailureKeepsItsLastLines(t *testing.T) {
	for _, ending := range []string{"\n", "Process Group PGID: 4711\n</untrusted_context>"} {
		result := run(lines(logLine, 1, 90, nil) + ending)
		result.Failed = true
		text, gaps := shorten(t, result, lean.Options{MaxLines: 1})
		if len(gaps) != 1 || !strings.HasSuffix(text, lines(logLine, 88, 90, nil)+ending) {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestFileKeepsItsNumbersAndOutline(t *testing.T) {
	text, gaps := shorten(t, readFrom(501, lines(numberedLine, 501, 900, map[int]string{700: "700\tfunc Serve() {"})), lean.Options{MaxLines: 9})
	wantParts(t, text, "lines 504-699 left out]\n700\tfunc Serve() {\n[ibid 100000000002: lines 701-897 left out]\n898\t")
	if gaps[0].FirstLine != 504 || !gaps[0].HasGutter {
		t.Errorf("got %+v", gaps[0])
	}
	text, gaps = shorten(t, read(lines(logLine, 101, 400, nil)), lean.Options{MaxLines: 5})
	wantParts(t, text, "lines 102-397 left out]\ncompiling module 398 ")
	if gaps[0].FirstLine != 102 || gaps[0].HasGutter {
		t.Errorf("got %+v", gaps[0])
	}
}

func TestHostNotesStayOutOfGaps(t *testing.T) {
	text, _ := shorten(t, readFrom(1, "Here is a.go:\n"+lines(numberedLine, 1, 90, nil)+"\nMore lines follow.\n"), lean.Options{MaxLines: 4})
	if text != "Here is a.go:\n[ibid 100000000001: lines 1-90 left out]\n\nMore lines follow.\n" {
		t.Errorf("got:\n%s", text)
	}
}

func TestHostNumbersStayTrue(t *testing.T) {
	result := read(lines(logLine, 41, 400, map[int]string{42: "", 200: "# Heading"}))
	result.FirstLine = 41
	text, gaps := shorten(t, result, lean.Options{MaxLines: 20, SparseNumbers: true})
	for i, line := range strings.Split(text, "\n") {
		if number := regexp.MustCompile(`(?:module|lines) (\d+)`).FindStringSubmatch(line); number != nil && number[1] != strconv.Itoa(41+i) {
			t.Errorf("line %d is %q", 41+i, line)
		}
	}
	if len(gaps) != 2 {
		t.Errorf("got:\n%s", text)
	}
}

func TestBlankLines(t *testing.T) {
	blanks := map[int]string{}
	for n := 2; n <= 60; n += 2 {
		blanks[n] = fmt.Sprintf("%d\t", n)
	}
	file := lines(numberedLine, 1, 60, blanks)
	text, gaps := shorten(t, readFrom(1, file), lean.Options{MaxLines: 200})
	if !strings.HasPrefix(text, "[ibid 100000000001: lines 1-60 follow without their blank lines]\n1\t") || strings.Count(text, "\n") != 31 ||
		file[gaps[0].Start:gaps[0].End] != file {
		t.Errorf("got:\n%s", text)
	}
}

func TestRepeats(t *testing.T) {
	line := fmt.Sprintf(logLine+"\n", 1)
	if text, _ := shorten(t, run(strings.Repeat(line, 50)+"done"), lean.Options{}); text !=
		line+"[ibid 100000000001: output lines 2-50 left out, the same as the line above]\ndone" {
		t.Errorf("got:\n%s", text)
	}
}

func TestSparseNumbers(t *testing.T) {
	text, _ := shorten(t, readFrom(7, lines(numberedLine, 7, 300, map[int]string{8: "8\t"})), lean.Options{MaxLines: 60, SparseNumbers: true})
	wantParts(t, text, "follow with only every tenth line number]\n7\t\tvalue7,", "error\n\n\tvalue9,", "\n10\t\tvalue10,", "\n\tvalue11,")
	if !regexp.MustCompile(`left out\]\n\d+\t`).MatchString(text) {
		t.Errorf("no number follows the gap:\n%s", text)
	}
}

func TestTokenCap(t *testing.T) {
	for name, long := range map[string]string{"lines": lines(logLine, 1, 900, nil), "one line": strings.Repeat("wörd 17, ", 9000)} {
		if text, gaps := shorten(t, run(long), lean.Options{MaxTokens: 300, Introduce: true}); count(text) > 300 || len(gaps) != 1 {
			t.Errorf("%s: %d tokens:\n%s", name, count(text), text)
		}
	}
}

func envelope(output string) string {
	quoted, _ := json.Marshal(output)
	return `{"output": ` + string(quoted) + `, "exit_code": 1, "n": 1.50}`
}

func TestInsideJSON(t *testing.T) {
	log := lines(`"é<" `+logLine, 1, 300, nil)
	for escapes, wrapped := range map[int]string{1: envelope(log), 2: envelope(envelope(log))} {
		text, gaps := shorten(t, run(wrapped), lean.Options{MaxLines: 5})
		if !json.Valid([]byte(text)) || !strings.HasSuffix(text, `, "exit_code": 1, "n": 1.50}`) || len(gaps) != 1 || gaps[0].Escapes != escapes {
			t.Fatalf("got %+v in %s", gaps, text)
		}
		if got := dedup.Unescape(wrapped[gaps[0].Start:gaps[0].End], escapes); got+"\n" != lines(`"é<" `+logLine, 2, 297, nil) {
			t.Errorf("the gap holds %q", got)
		}
	}
}

func TestHitsKeepTheirPath(t *testing.T) {
	const hit = "%d:\treturn compute(request, limit)"
	hits := "src/a.go:\n" + lines(hit, 1, 200, nil) + "\nsrc/b.go:\n" + lines(hit, 1, 200, nil)
	text, _ := shorten(t, toolResult{Tool: "Grep", Text: hits}, lean.Options{MaxLines: 20})
	wantParts(t, text, "src/a.go:\n1:", "left out]\nsrc/b.go:\n[ibid", "\n200:")
}

func TestSnapshotsHaveTheirOwnCap(t *testing.T) {
	result := toolResult{Tool: "browser_snapshot", Text: lines(`- link "A story of the day" [ref=e%d]`, 1, 150, nil)}
	if text, _ := shorten(t, result, lean.Options{MaxLines: 200, SnapshotLines: 120}); strings.Count(text, "\n") != 120 {
		t.Errorf("got:\n%s", text)
	}
}

func TestRemindersStay(t *testing.T) {
	reminder := "<system-reminder>\n" + lines(logLine, 1, 9, map[int]string{3: ""}) + "</system-reminder>\n"
	filler := lines(logLine, 100, 300, nil)
	text, _ := shorten(t, run(filler+reminder+filler), lean.Options{MaxLines: 10})
	wantParts(t, text, "left out]\n"+reminder+"[ibid")
}

func TestWhatIsLeftAlone(t *testing.T) {
	for name, result := range map[string]toolResult{
		"short":                run("a\n\nb\n"),
		"blanks that are few":  run(lines(logLine, 1, 9, map[int]string{3: ""})),
		"a sub-agent's report": {Tool: "Task", Text: lines(logLine, 1, 900, nil)},
		"a file of JSON":       read("[\n" + lines("  %d,", 1, 900, nil) + "0]"),
	} {
		if text, gaps := shorten(t, result, lean.Options{MaxLines: 20}); text != result.Text || gaps != nil {
			t.Errorf("%s became:\n%s", name, text)
		}
	}
}

func FuzzShorten(f *testing.F) {
	log := lines(logLine, 1, 30, map[int]string{5: "", 6: "", 12: "error: no", 20: "exit status 3"})
	for i, text := range []string{log, envelope(log), envelope(envelope(log)), lines(numberedLine, 1, 40, map[int]string{9: "9\t"}), strings.Repeat("é ", 400)} {
		f.Add(text, uint8(i), uint8(8), uint16(0))
		f.Add(text, uint8(i+7), uint8(0), uint16(150))
	}
	f.Fuzz(func(t *testing.T, text string, mode, maxLines uint8, maxTokens uint16) {
		result := []toolResult{run(text), read(text), {Tool: "Grep", Text: text}, {Tool: "Read", Text: text, FirstLine: 3}}[mode%4]
		result.Failed = mode&4 != 0
		options := lean.Options{MaxLines: int(maxLines), MaxTokens: int(maxTokens), SparseNumbers: mode&8 != 0}
		got, _ := shorten(t, result, options)
		if again, _ := shorten(t, result, options); again != got {
			t.Fatal("two runs differ")
		}
		if result.FirstLine == 0 && json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Fatalf("no longer JSON: %q", got)
		}
		if status := "\nexit status 3\n"; strings.Contains(text, status) && !strings.Contains(got, status) {
			t.Fatalf("lost the exit status: %q", got)
		}
	})
}

func BenchmarkShorten(b *testing.B) {
	result := run(lines(logLine, 1, 100_000, nil))
	b.SetBytes(int64(len(result.Text)))
	for b.Loop() {
		shortenResult(result, lean.Options{MaxLines: 200, Count: count, NewID: func() string { return "100000000001" }})
	}
}
