package audit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay/audit"
)

const (
	marker    = `[ibid 402871930554: 4 lines as in read a.py]`
	oldMarker = `[ibid 118204477631: 4 lines as in read a.py, from "for crate in shelf:"]`
	code      = "for crate in shelf:\n    weigh(crate)\n    label(crate)\nclose(shelf)"
	passage   = "the crates are weighed at dawn, and labelled by noon"
)

// numbered puts format before each line of code, counting from first.
func numbered(format string, first int) string {
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		lines[i] = fmt.Sprintf(format, first+i) + line
	}
	return strings.Join(lines, "\n")
}

func prefixed(prefix string) string {
	return prefix + strings.ReplaceAll(code, "\n", "\n"+prefix)
}

func escaped(text string) string {
	literal, _ := json.Marshal(text)
	return string(literal[1 : len(literal)-1])
}

// folding is a reply of before, a marker for text, and after.
type folding struct {
	shown               []string
	before, text, after string
}

func (f folding) reply() client.Reply {
	return client.Reply{Text: f.before + marker + f.after, References: []client.Reference{{ID: "402871930554", Marker: marker, Text: f.text}}}
}

func (f folding) check() error {
	var reader audit.Context
	for _, text := range f.shown {
		reader.Show(text)
	}
	return reader.Check(f.before+f.text+f.after, f.reply())
}

func after(shown, text string) folding { return folding{shown: []string{shown}, text: text} }

func within(shown, before, text, after string) folding {
	return folding{shown: []string{shown}, before: before, text: text, after: after}
}

func TestRightReferencesPass(t *testing.T) {
	crlf := strings.ReplaceAll(code, "\n", "\r\n")
	for name, f := range map[string]folding{
		"the same text":       after(code, code),
		"part of a source":    after("import os\n"+code+"\nexit()\n", code),
		"an earlier source":   {shown: []string{code, "other"}, text: code},
		"shifted numbers":     after(numbered("%6d\t", 8), numbered("%6d\t", 98)),
		"another gutter":      after(numbered("%d→", 1), numbered("%d: ", 5)),
		"search hits":         after(code, numbered("src/a.py:%d:", 3)),
		"added lines":         after(code, prefixed("+")),
		"a diff as source":    after(prefixed("+"), code),
		"CRLF":                after(crlf+"\r\n", crlf),
		"a write as source":   after(`{"content":"`+escaped(code)+`"}`, code),
		"inside JSON":         {shown: []string{code}, before: `{"out":"`, text: escaped(code), after: `"}`},
		"inside nested JSON":  {shown: []string{code}, before: `{"out":"{\"out\":\"`, text: escaped(escaped(code)), after: `\"}"}`},
		"a JSON value":        {shown: []string{`{"hits":[{"a":1},{"b":2}]}`}, before: `{"best":`, text: `{"b":2}`, after: `}`},
		"array items":         {shown: []string{`[{"a":1}, {"b":2}, 3]`}, before: `[`, text: `{"a":1}, {"b":2}`, after: `]`},
		"above":               {before: code + "\n--\n", text: code},
		"next to some marker": after(oldMarker+"\n"+code, code),
		"inside a line":       within("[1] "+passage+" (0.8)", "[4] ", passage, " (0.7)"),
		"the start of a line": within(passage+" daily", "", passage, " weekly"),
		"across line ends":    within("a: "+code+" b", "c: ", code, " d"),
		"part of a string":    within(`say "`+passage+`" twice`, `{"out":"`, escaped(`"`+passage), ` once"}`),
		"after an escape":     within("- "+passage+" -", `['a\n`, passage, `']`),
		"without spaces":      within("甲箱子在黎明称重乙", "丙", "箱子在黎明称重", "丁"),
		"between two markers": within(oldMarker+" "+passage+" "+oldMarker, "[4] ", passage, ""),
		"earlier in its line": {before: "<a>" + passage + "</a><b>", text: passage, after: "</b>"},
	} {
		if err := f.check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongReferencesFail(t *testing.T) {
	lines := strings.Split(code, "\n")
	head, tail := strings.Join(lines[:2], "\n"), strings.Join(lines[2:], "\n")
	for name, f := range map[string]folding{
		"nothing shown":                 {text: code},
		"never shown":                   after("something else", code),
		"one word differs":              after(code, strings.Replace(code, "label", "stamp", 1)),
		"one line more":                 after(code, code+"\nexit()"),
		"reordered":                     after(code, tail+"\n"+head),
		"from two sources":              {shown: []string{head, tail}, text: code},
		"only below":                    {text: code, after: "\n" + code},
		"indented":                      after(code, prefixed("    ")),
		"dedented":                      after(prefixed("    "), code),
		"tabs for spaces":               after(code, strings.ReplaceAll(code, "    ", "\t")),
		"the first line dedented":       after("    "+code, code),
		"one line a space less":         after(code, strings.Replace(code, "    weigh", "   weigh", 1)),
		"a space more after a tab":      after(code, numbered("%d\t ", 1)),
		"the last line cut":             after(code+" # never", code),
		"other line endings":            after(strings.ReplaceAll(code, "\n", "\r\n"), code),
		"changed inside JSON":           {shown: []string{code}, before: `{"out":"`, text: escaped(tail + "\n" + head), after: `"}`},
		"shown only as a marker":        after(oldMarker, code),
		"only quoted in a marker":       after(oldMarker, lines[0]),
		"across a marker":               after(head+"\n"+oldMarker+"\n"+tail, code),
		"a part that differs":           within(passage, "[4] ", strings.Replace(passage, "dawn", "dusk", 1), ""),
		"a part from inside a word":     within("ba"+passage, "[4] ba", passage, ""),
		"a part up to half a number":    within(passage+" 125", "[4] ", passage+" 12", "5"),
		"a part up to half a letter":    within(passage+" é", "[4] ", passage+" \xc3", "\xa9"),
		"a part up to half an escape":   within(passage+`\t`, `["`, passage+`\`, `""]`),
		"a part across a marker":        within("the crates "+oldMarker+" are weighed", "[4] ", "the crates  are weighed", ""),
		"a part of a marker's quote":    within("[1] "+oldMarker+" (0.8)", "[4] ", lines[0], ""),
		"a part only later in its line": {before: "[4] ", text: passage, after: " " + passage},
		"a marker among its own text":   after(head+"\n"+oldMarker+"\n"+tail, head+"\n"+oldMarker+"\n"+tail),
	} {
		if err := f.check(); err == nil || !strings.Contains(err.Error(), "not shown") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAReplyMustRebuildItsResult(t *testing.T) {
	var reader audit.Context
	reader.Show(code)
	good := folding{text: code}.reply()
	for name, c := range map[string]struct {
		original string
		reply    client.Reply
		cause    string
	}{
		"a line dropped":     {code + "\nexit 1", good, "does not give the result"},
		"an unlisted marker": {code, client.Reply{Text: marker}, "does not give the result"},
		"a missing marker":   {code, client.Reply{Text: code, References: good.References}, "not in the result"},
	} {
		if err := reader.Check(c.original, c.reply); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
