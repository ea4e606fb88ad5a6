package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

// numberedFrom puts format, with N as a rising number, before each line.
func numberedFrom(first int, format, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.ReplaceAll(format, "N", fmt.Sprint(first)) + line)
		first++
	}
	return out.String()
}

type toolOutput struct{ tool, arguments, text string }

func ran(command, text string) toolOutput {
	return toolOutput{"Bash", fmt.Sprintf(`{"command":%q}`, command), text}
}

func opened(tool, text string) toolOutput { return toolOutput{tool, `{"path":"a.txt"}`, text} }

func (h *host) show(o toolOutput, want ibidv1.PassReason) *response {
	h.Helper()
	return h.deliver(h.call(o.tool, o.arguments, o.text), want)
}

func TestAChangedColumnOfNumbersIsNoRepeat(t *testing.T) {
	rows := strings.ReplaceAll(file("row", 20), ":=", "=")
	from := func(first int, format string) string { return numberedFrom(first, format, rows) }
	for name, c := range map[string][2]toolOutput{
		"hours from a script":         {ran("./plan", from(1, "N:15 ")), ran("./plan", from(2, "N:15 "))},
		"hours beside a search":       {ran("./plan", from(1, "N:15 ")), ran("grep -n x a; ./plan", from(2, "N:15 "))},
		"hours found without -n":      {ran("grep -r x .", from(1, "a.txt:N:15 ")), ran("grep -r x .", from(2, "a.txt:N:15 "))},
		"hours in a file":             {opened("read", from(1, "N:15 ")), opened("read", "1:15 new\n"+from(2, "N:15 "))},
		"years":                       {ran("cat a", from(1990, "N-")), ran("cat b", from(2001, "N-"))},
		"years in a file":             {opened("read", from(1990, "N\t")), opened("read", from(2001, "N\t"))},
		"ids from an API":             {{"query", "{}", from(1, "N | ")}, {"query", "{}", from(70, "N | ")}},
		"a frame's index":             {ran("python a.py", from(10, "N  ")), ran("python b.py", from(40, "N  "))},
		"ids added":                   {ran("cat a", rows), ran("cat a", from(1, "N\t"))},
		"ids removed":                 {ran("cat a", from(1, "N\t")), ran("cat a", rows)},
		"ids added, by one read tool": {opened("read", rows), opened("read", from(1, "N\t"))},
		"another separator":           {opened("read", from(1, "N\t")), opened("read", from(1, "N|"))},
		"ids below a header":          {ran("cat a", rows), opened("read", "id|row\n"+from(1, "N|"))},
		"ids in a table":              {ran("cat a", prefixed("x|", rows)), opened("read", from(1, "N|x|"))},
		"signs in a patch file":       {ran("cat a", rows), ran("cat a.diff", "@@ -1 +1 @@\n"+prefixed("+", rows))},
		"one more space, by grep":     {ran("cat a", rows), ran("grep -n = a", from(1, "N: "))},
		"one more space, by Grep":     {ran("cat a", rows), {"Grep", `{"pattern":"="}`, from(1, "a.go:N: ")}},
		"one more space, by Hermes":   {ran("cat a", rows), opened("read_file", from(1, "N| "))},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.show(c[0], noRepeat)
			h.show(c[1], noRepeat)
			// The source must read the same when it comes from the store.
			h.context = "restarted"
			h.show(c[0], noRepeat)
			h.restart()
			h.show(c[1], noRepeat)
		})
	}
}

func TestNumbersThatTheCallPrintsAreSetAside(t *testing.T) {
	text := strings.ReplaceAll(file("a", 30), ":=", "=")
	from := func(first int, format string) string { return numberedFrom(first, format, text) }
	for name, numbered := range map[string]toolOutput{
		"Claude Code's arrows":    opened("Read", from(40, "N→")),
		"a read from line one":    opened("Read", from(1, "N\t")),
		"a read from an offset":   {"read_file", `{"path":"a","offset":40}`, from(40, "N|")},
		"a read below a heading":  opened("read", "<content>\n"+from(1, "N: ")+"</content>"),
		"an editor's view":        {"fileEditor", `{"command":"view","path":"a"}`, from(40, "    N  ")},
		"an edit's excerpt":       {"Edit", `{"path":"a"}`, from(40, "N\t")},
		"nl":                      ran("nl -ba a | sed -n 40,69p", from(40, "N\t")),
		"nl beside a script":      ran("./build; nl -ba a", from(40, "    N\t")),
		"grep":                    ran("grep -n = a", from(40, "N:")),
		"grep beside a script":    ran("./build; grep -rn = .", from(40, "a.go:N:")),
		"a search with its space": {"grep", `{"pattern":"="}`, from(40, "a.go:N: ")},
		"a diff":                  ran("git diff", "@@ -1 +1 @@\n"+prefixed("+", text)),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.show(ran("cat a", text), noRepeat)
			h.show(numbered, folded)
			h.context = "as a source"
			h.show(numbered, noRepeat)
			h.restart()
			h.show(ran("cat a", text), folded)
			h.context = "as listed"
			h.list(&ibidv1.Item{Tool: numbered.tool, Arguments: []byte(numbered.arguments), Text: []byte(numbered.text)})
			h.show(ran("cat a", text), folded)
		})
	}
}

func TestAPartlyFoldedReadIsStillASource(t *testing.T) {
	h, known, fresh := newHost(t), file("a", 20), file("b", 20)
	h.show(ran("cat a", known), noRepeat)
	h.show(opened("read_file", prefixed("N|", known+fresh)), folded)
	h.restart()
	h.show(ran("cat b", fresh), folded)
}

func TestRowsWithoutTheirIdsAreNoSourceOfAnOrphan(t *testing.T) {
	h, rows := newHost(t), file("row", 20)
	h.show(ran("cat a", prefixed("N|", rows)), noRepeat)
	reply := h.show(ran("cat b", prefixed("N|", rows)), folded)
	if orphans := h.list(shown("other", rows), listed("c2", output(reply))).Orphans; len(orphans) != 1 {
		t.Errorf("%d orphans, want 1", len(orphans))
	}
}

func TestLeanKeepsAFileOfNumbers(t *testing.T) {
	for _, first := range []int{1, 7300} {
		h := newHost(t)
		h.configure("profile = 'lean'\n[lean]\nsparse_line_numbers = true")
		ids := numberedFrom(first, "N", strings.Repeat("\n", 140))
		if got, _ := h.pass(h.read(ids)); got != ids {
			t.Errorf("from %d, got:\n%s", first, got)
		}
	}
}
