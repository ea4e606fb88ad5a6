package lean_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/stage/lean"
)

const defaultCap = 200

// filler writes n lines of a format, in which NAME, PHRASE, NUM, SEQ and PICK vary.
func filler(format string, n int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 1))
	name := func() string {
		letters := make([]byte, 3+random.IntN(6))
		for i := range letters {
			letters[i] = "bcdghjkmpqvwxz"[random.IntN(14)]
		}
		return string(letters)
	}
	var text strings.Builder
	for i := range n {
		phrase := name()
		for range random.IntN(6) {
			phrase += " " + name()
		}
		text.WriteString(strings.NewReplacer(
			"NAME", name(), "PHRASE", phrase, "NUM", fmt.Sprint(10+random.IntN(80)), "SEQ", fmt.Sprint(int(seed)*n+i),
			"PICK", []string{"Running", "Running", "Completed"}[random.IntN(3)],
		).Replace(format) + "\n")
	}
	return text.String()
}

// evidence has the routine lines of a program, and what a reader must see among them.
var evidence = map[string]struct{ routine, wanted string }{
	"pytest": {"tests/test_NAME.py::test_NAME PASSED [ NUM%]", `______ test_refund ______

    def test_refund():
        order = place(3)
        order.cancel()
>       assert order.balance == 0
E       assert 12 == 0

tests/test_shop.py:31: AssertionError
------ Captured stdout call ------
ledger is read-only
rate 0.4`},
	"jest": {"  ✓ PHRASE (NUM ms)", `  ● cart › sums

    expect(sum).toEqual(want)

    - Expected  - 1
    + Received  + 1

      Object {
    -   "sum": 3,
    +   "sum": 4,
      }

      at cart.test.js:9:2`},
	"go test": {"=== RUN   TestNAME\n--- PASS: TestNAME (0.NUMs)", `=== RUN   TestRender
    render_test.go:40: got:
        title


        body
        want:
        title

        body
--- FAIL: TestRender (0.01s)`},
	"cargo": {"   Compiling NAME v0.NUM.1", `error[E0308]: mismatched types
  --> src/main.rs:14:18
   |
14 |     let n: u32 = "7";
   |            ---   ^^^ expected u32
   |            |
   |            expected due to this`},
	"maven": {"[INFO] Running com.shop.NAMETest\n[INFO] Tests run: NUM, Failures: 0, Errors: 0",
		`[ERROR] sums(com.shop.CartTest)
org.opentest4j.AssertionFailedError:

expected: 30
 but was: 31
` + filler("\tat com.shop.NAME.call(NAME.java:NUM)", 40, 9) + "\t... 3 more"},
	"TAP": {"ok SEQ - PHRASE",
		"not ok 77 - rounds\n  ---\n  operator: equal\n  wanted: 2\n  found: 3\n  at: round.js\n  ..."},
	"prefixed": {"web-1  | 10:NUM:NUM served /NAME in NUM ms",
		"web-1  | Traceback (most recent call last):\nweb-1  |   File \"a.py\", line 3\nweb-1  |     load()\n" +
			"web-1  |   File \"b.py\", line 8\nweb-1  |     rows[9]\nweb-1  |     ~~~~^^^\nweb-1  | IndexError: 9"},

	"German": {"Prüfung NAME bestanden (NUM ms)",
		"Prüfung kasse gescheitert\n  erwartet: 3\n\n  erhalten: 4"},
	"Chinese": {"测试NAME通过，用时NUM毫秒", "测试cart失败，用时12毫秒"},
	"JSON lines": {`{"t":SEQ,"level":"info","msg":"PHRASE"}`,
		`{"t":300,"level":"warn","msg":"disk is nearly full"}`},
	"rare state":  {"NAME-NUM   1/1   PICK   0   NUMd", "cart-12   1/1   Evicted   0   14d"},
	"a rare code": {`10.0.0.NUM "GET /NAME" 200 NUM`, `10.0.0.17 "GET /cart" 203 55`},
	"outlier":     {"NAME,NUM,NUM.5", "cart,41,90210.5"},
	"a sign":      {"NAME\tNUM", "cart\t-14"},
	"more words":  {"copied NAME to the mirror", "copied cart to the mirror with half of its rows"},
	"three kinds": {"get NAME\nput NAME NUM bytes\nsync took NUM ms", "lease ran out"},
	"colour":      {"\x1b[32mNAME\x1b[0m NUM", "\x1b[33mcart\x1b[0m 40"},
	"cap is full": {"NAME checked, 0 errors", "checking cart\n  rule 4\n  rule 5\n  skipped"},
}

func TestEvidenceOutranksRoutine(t *testing.T) {
	for name, c := range evidence {
		t.Run(name, func(t *testing.T) {
			log := filler(c.routine, 250, 1) + c.wanted + "\n" + filler(c.routine, 250, 2)
			text, _ := shorten(t, run(log), lean.Options{MaxLines: defaultCap})
			if !strings.Contains(text, c.wanted) {
				t.Errorf("lost some of:\n%s", c.wanted)
			}
			// A line that mentions errors stays whatever the cap.
			mentions := strings.Contains(strings.ToLower(c.routine), "errors")
			if n := strings.Count(text, "\n"); n > defaultCap && !mentions {
				t.Errorf("%d lines", n)
			}
			text, _ = shorten(t, run(envelope(log)), lean.Options{MaxTokens: 1500})
			if !strings.Contains(dedup.Unescape(text, 1), c.wanted) {
				t.Errorf("inside JSON, lost some of:\n%s", c.wanted)
			}
		})
	}
}

func TestALongFailureWithoutIndentation(t *testing.T) {
	for head, n := range map[string]int{"FAIL golden": 250, "golden weicht ab": 120} {
		failure := head + "\n" + filler("- NAME", n, 3) + "+ nothing\n"
		log := filler("ok NAME NUM ms", 300, 1) + failure + filler("ok NAME NUM ms", 300, 2)
		if text, _ := shorten(t, run(log), lean.Options{MaxLines: defaultCap}); !strings.Contains(text, failure) {
			t.Errorf("lost some of the block under %q", head)
		}
	}
}

func TestOddLineAmongManyKinds(t *testing.T) {
	var kinds []string
	for i, kind := range strings.Fields(filler("NAME", 30, 1)) {
		kinds = append(kinds, "app "+kind+strings.Repeat(" NAME", 1+i%4))
	}
	routine := strings.Join(kinds, "\n")
	log := filler(routine, 10, 1) + "app lease gone\n" + filler(routine, 10, 2)
	text, _ := shorten(t, run(log), lean.Options{MaxLines: 40})
	wantParts(t, text, "app lease gone")
}

func TestOddLineInAFile(t *testing.T) {
	const row = "NAME,shipped,NUM"
	file := filler(row, 300, 1) + "cart,lost,12\n" + filler(row, 300, 2)
	text, _ := shorten(t, read(file), lean.Options{MaxLines: 20})
	wantParts(t, text, "cart,lost,12")
}

func manyFailures(block string, n int) (log string, blocks []string) {
	for i := range n {
		blocks = append(blocks, filler(block, 1, uint64(i)))
		log += filler("ok NAME NUM ms", 15, uint64(i)) + blocks[i]
	}
	return log + filler("ok NAME NUM ms", 60, 1), blocks
}

func TestManyFailures(t *testing.T) {
	const details = "\n  input: NAME\n  limit: NUM\n\n  left: NUM\n  right: NUM\n  in NAME.rs"
	heads := map[string]int{"FAIL case SEQ": 45, "\x1b[91méchec\x1b[0m cas SEQ": 45, "échec cas SEQ": 20}
	for head, n := range heads {
		log, blocks := manyFailures(head+details, n)
		text, _ := shorten(t, run(log), lean.Options{MaxLines: defaultCap})
		for _, block := range blocks {
			if !strings.Contains(text, block) {
				t.Fatalf("lost some of:\n%s", block)
			}
		}
		if passing := strings.Count(text, "\nok "); n == 45 && passing > 30 {
			t.Errorf("%q: %d passing lines are shown past the cap", head, passing)
		}
	}
}

func TestBlocksPassTheCapOnlySoFar(t *testing.T) {
	const depth = "    at NAME (NAME.js:NUM)"
	short := "FAIL sum\n  a\n  b\n  want 1\n  got 2\n"
	log := "FAIL recursion\n  too deep\n" + filler(depth, 3000, 1) + "    at main (start.js:1)\n" +
		filler("ok NAME", 400, 1) + short + filler("ok NAME", 400, 2)
	text, _ := shorten(t, run(log), lean.Options{MaxLines: 40})
	wantParts(t, text, "too deep", "start.js", short)
	if n := strings.Count(text, "\n"); n > 3*40 {
		t.Errorf("%d lines", n)
	}
}

// Among lines that all differ, only what a line says can save it.
func TestErrorsAmongProse(t *testing.T) {
	for line, stays := range map[string]bool{
		"\x1b[1;31mFAIL\x1b[m cart":                       true,
		"\x1b[1mcart.c:3:1: \x1b[0mexpected ';'":          true,
		"\x1b[38;5;196mkaputt\x1b[0m":                     true,
		"\x1b[38;2;220;40;40mkaputt\x1b[0m":               true,
		"exit \x1b[1mstatus\x1b[0m 3":                     true,
		"earnings/sum.go:3:1: x declared and not used":    true,
		"log.go:3:1: warningCount declared but unused":    true,
		`C:\café\@app\a.cs(3,1): expected ;`:              true,
		"cart.c:3:1: warning: unused variable":            false,
		"cart.py:3: DeprecationWarning: use the other":    false,
		"\x1b[38;5;31mblue\x1b[38;2;31;91;41mgreen\x1b[m": false,
	} {
		log := filler("PHRASE", 300, 1) + line + "\n" + filler("PHRASE", 300, 2)
		if text, _ := shorten(t, run(log), lean.Options{MaxLines: 40}); strings.Contains(text, line) != stays {
			t.Errorf("%q: stays is %v", line, !stays)
		}
	}
}

func TestAFailureKeepsItsBlankLines(t *testing.T) {
	log := "FAIL render\n" + filler("  NAME\n \t \t \t \t ", 60, 1)
	if text, _ := shorten(t, run(log), lean.Options{MaxLines: defaultCap}); text != log {
		t.Errorf("got:\n%s", text)
	}
}

func TestLinesWhoseNumbersSkipAreNoCopies(t *testing.T) {
	const line = "%d\treturn compute(request, limit)"
	result := toolResult{Tool: "Bash", Arguments: []byte(`{"command":"nl -ba a.go | sed -n '101,130p;501,530p'"}`)}
	result.Text = lines(line, 101, 130, nil) + lines(line, 501, 530, nil)
	text, _ := shorten(t, result, lean.Options{})
	wantParts(t, text, "lines 102-130 left out, the same as the line above]\n501\t")
}

func TestADiffsLinesKeepTheirFile(t *testing.T) {
	var diff string
	for i := range 40 {
		diff += fmt.Sprintf("diff --git a/f%[1]d b/f%[1]d\n", i) + filler("+PHRASE", 30, uint64(i))
	}
	result := toolResult{Tool: "Bash", Arguments: []byte(`{"command":"git diff"}`), Text: diff}
	text, _ := shorten(t, result, lean.Options{MaxLines: 20})
	wantParts(t, text, "diff --git a/f39 ")
}
