package dedup_test

import (
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func TestGuardedTextStays(t *testing.T) {
	for name, guarded := range map[string]string{
		"reminder":        join(lines("<system-reminder>"), code(21, 28), lines(""), code(31, 38), lines("</system-reminder>")),
		"inline reminder": "note <system-reminder>be careful</system-reminder>\n",
		"opening fence":   "<untrusted_tool_result source=\"web\">\n",
		"closing fence":   "<<<END_EXTERNAL_UNTRUSTED_CONTENT id=\"1\">>>\n",
		"Gemini's fences": "</untrusted_context>\n<untrusted_context>\n",
		"marker":          "[ibid 999999999999: 3 lines as above]\n",
	} {
		text := join(code(1, 8)) + guarded + join(code(11, 18))
		want := marker("8 lines"+fromFirst) + "\n" + guarded + marker(`8 lines as in Read f1, from "value11 := compute"`) + "\n"
		t.Run(name, func(t *testing.T) {
			newReader(text).want(t, text, want)
			newReader("["+inJSON(text)+"]").want(t, "["+inJSON(text)+"]", "["+inJSON(want)+"]")
		})
	}
}

func TestJSONInsideAReminderStays(t *testing.T) {
	text := join(lines("<system-reminder>", inJSON(join(code(1, 8))), items(1, 9), "</system-reminder>"))
	newReader(text).want(t, text, text)
}

func TestFailureKeepsStatusAndTail(t *testing.T) {
	const trailer = "Process Group PGID: 4711\n</untrusted_context>\n"
	log, short := join(code(1, 11)), join(lines(marker("8 lines"+fromFirst)), code(9, 11))
	for _, c := range []struct {
		name, text, want string
		flagged          bool
	}{
		{"flagged", log, short, true},
		{"blank lines at the end", log + "\n\n", short + "\n\n", true},
		{"status first", "Exit code 2\n" + log, "Exit code 2\n" + short, false},
		{"status last", join(code(1, 10)) + "exited with code 1\n", join(lines(marker("8 lines"+fromFirst)), code(9, 10), lines("exited with code 1")), false},
		{"a host's lines last", log + trailer, short + trailer, true},
		{"status in JSON", `[{"exit_code":1,"out":` + quoted(log) + "}]", `[{"exit_code":1,"out":` + quoted(short) + "}]", false},
		{"success", join(code(1, 9)) + "Exit code 0\n", marker("10 lines"+fromFirst) + "\n", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newReader(c.text)
			r.options.Failed = c.flagged
			r.want(t, c.text, c.want)
		})
	}
}

func TestAHostsHeadingStays(t *testing.T) {
	const heading = "Chunk ID: aeed10\nWall time: 0.0000 seconds\nProcess exited with code 0\nOutput:\n"
	text := heading + join(code(1, 9))
	newReader(text).want(t, text, heading+marker("9 lines"+fromFirst)+"\n")
}

func TestFenced(t *testing.T) {
	for text, want := range map[string]bool{"<untrusted_tool_result>": true, "<<<EXTERNAL_UNTRUSTED_CONTENT>>>": true, "untrusted": false} {
		if dedup.Fenced(text) != want {
			t.Errorf("Fenced(%q) is not %v", text, want)
		}
	}
}

func TestMarkersInOneResultAreBounded(t *testing.T) {
	_, references := newReader().fold(t, strings.Repeat(floodLine, 5000))
	if len(references) == 0 || len(references) > 500 {
		t.Errorf("%d references", len(references))
	}
}
