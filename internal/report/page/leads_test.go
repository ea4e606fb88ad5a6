package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/report/page"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

func read(path, text string) client.ToolResult {
	return client.ToolResult{Tool: "Read", CallID: path, Arguments: []byte(inJSON(object{"file_path": path})), Text: text}
}

func bash(command, text string) client.ToolResult {
	return client.ToolResult{Tool: "Bash", CallID: command, Arguments: []byte(inJSON(object{"command": command})), Text: text}
}

func escaped(text string) string { return strings.Trim(inJSON(text), `"`) }

func records(first, last int) string {
	var all []string
	for i := first; i <= last; i++ {
		all = append(all, fmt.Sprintf(`{"id":%d,"name":"crate number %d of the depot","weight":%d,"tags":["dry","heavy"]}`, i, i, i*37))
	}
	return strings.Join(all, ",")
}

func TestEachKindOfMarkerHighlightsItsSource(t *testing.T) {
	const odd = "𝄞 é 漢 \xff\n"
	part, other := listing(10, 30), listing(200, 215)
	prose := "Today " + strings.ReplaceAll(part, "\n", " and ") + " at last."
	hostNumbered := func(r client.ToolResult) client.ToolResult {
		r.FirstLine = 1
		return r
	}
	cut := bash("cat long", listing(1000, 1400)+"\n"+part+"\nend")
	cut.SizeCap = client.SizeCap{MaxChars: 6000, HeadChars: 3000, TailChars: 3000}
	edit := client.ToolResult{Tool: "Write", Text: "done", Arguments: []byte(inJSON(
		object{"a_path": "é\n.txt", "edits": []any{1, object{"content": "\"𝄞\"\n" + listing(1, 40)}}}))}
	plainNumbers := regexp.MustCompile(`(?m)^ +`).ReplaceAllString(numbered(10, part), "")
	for name, c := range map[string]struct {
		results []client.ToolResult
		// want is the last marker's highlight, and behind the text just before that.
		want, behind string
	}{
		"lines after odd characters": {
			[]client.ToolResult{read("a", odd+listing(1, 40)), read("b", part)}, part, listing(9, 9) + "\n"},
		"other line numbers": {
			[]client.ToolResult{read("a", numbered(1, listing(1, 40))), read("b", numbered(1, part))},
			numbered(10, part), listing(9, 9) + "\n"},
		"the signs of a diff": {
			[]client.ToolResult{bash("git diff", "@@ -0,0 +1,40 @@\n+"+strings.ReplaceAll(listing(1, 40), "\n", "\n+")), read("b", part)},
			"+" + strings.ReplaceAll(part, "\n", "\n+"), listing(9, 9) + "\n"},
		"a part of a line": {
			[]client.ToolResult{read("a", "Stock: "+prose+" Signed."), read("b", "Counted again; "+prose+" Done.")},
			prose, "Stock: "},
		"JSON values": {
			[]client.ToolResult{bash("a", "["+records(1, 30)+"]"), bash("b", "["+records(10, 20)+"]")}, records(10, 20), records(9, 9) + ","},
		"inside a JSON string": {
			[]client.ToolResult{bash("a", inJSON(object{"out": "é\t\"\n" + listing(1, 40)})), read("b", part)},
			escaped(part), listing(9, 9) + `\n`},
		"inside two": {
			[]client.ToolResult{bash("a", inJSON(object{"out": inJSON(object{"in": listing(1, 40)})})), read("b", part)},
			escaped(escaped(part)), listing(9, 9) + `\\n`},
		"a source with markers of its own": {
			[]client.ToolResult{read("a", other), read("b", other+"\n"+listing(1, 40)), read("c", part)}, part, listing(9, 9) + "\n"},
		"a source that the host numbers": {
			[]client.ToolResult{hostNumbered(read("a", listing(1, 40))), read("b", part)}, plainNumbers, listing(9, 9) + "\n"},
		"a source that the host cut": {[]client.ToolResult{cut, read("b", part)}, part, listing(1400, 1400) + "\n"},
		"a call's arguments":         {[]client.ToolResult{edit, read("b", part)}, part, listing(9, 9) + "\n"},
		"above, after another marker": {
			[]client.ToolResult{read("a", other), read("b", other+"\n"+listing(1, 40)+"\n"+part)}, part, listing(9, 9) + "\n"},
		"above, in another block": {
			[]client.ToolResult{{Tool: "fetch", Blocks: []string{odd, listing(1, 40), part}}}, part, listing(9, 9) + "\n"},
		"above, where the host numbers": {
			[]client.ToolResult{hostNumbered(read("a", listing(1, 40)+"\n"+part))},
			strings.TrimPrefix(plainNumbers, "10\t"), listing(9, 9) + "\n10\t"},
		"after a copy of its first line": {
			[]client.ToolResult{read("a", listing(10, 10)+"\n\n"+listing(1, 40)), read("b", part)},
			// The marker begins on the first line that its quote can lead to.
			listing(11, 30), listing(9, 10) + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLive(t, "exact")
			references := l.send("s", c.results...)
			contexts := contextsOn(t, l.page(page.DefaultLimit, "s"))
			if checked := checkHighlights(t, contexts, references); checked != len(references) || checked == 0 {
				t.Fatalf("%d of %d markers have a highlight", checked, len(references))
			}
			all := contexts[0]
			leads := all[len(all)-1].Leads
			lead := leads[len(leads)-1]
			source := all[*lead.Source].After
			if got := source.slice(lead.Span[0], lead.Span[1]); got != c.want {
				t.Errorf("got\n%.200s\nwant\n%.200s", got, c.want)
			}
			if behind := source.slice(0, lead.Span[0]); !strings.HasSuffix(behind, c.behind) {
				t.Errorf("the highlight follows\n%s", behind)
			}
		})
	}
}

func TestASourceIsTheFormThatTheHostShowed(t *testing.T) {
	l := newLive(t, "exact")
	l.use(func(c *client.Client) {
		reader := c.Context("s", "")
		first := reader.TransformToolResult(t.Context(), read("a", listing(1, 40)))
		reader.Saw(client.Item{Tool: "Read", CallID: "a", Text: "The host's own words:\n" + first.Text})
		reader.Saw(client.Item{Kind: client.KindUserMessage, Text: "Look:\n" + listing(100, 140)})
		reader.TransformToolResult(t.Context(), read("b", listing(10, 30)+"\n\nand\n"+listing(110, 130)))
	})
	all := contextsOn(t, l.page(page.DefaultLimit, "s"))[0]
	leads := all[len(all)-1].Leads
	if len(leads) != 2 {
		t.Fatalf("got %+v", leads)
	}
	for i, want := range []struct{ opening, text string }{{"The host's own", listing(10, 30)}, {"Look:", listing(110, 130)}} {
		source := all[*leads[i].Source].After
		if !strings.HasPrefix(source.Text, want.opening) || source.slice(leads[i].Span[0], leads[i].Span[1]) != want.text {
			t.Errorf("marker %d leads to %v of\n%s", i, leads[i].Span, source.Text)
		}
	}
}

func TestAMarkerWithoutARecordedSpanHighlightsNothing(t *testing.T) {
	l := newLive(t, "exact")
	l.edit = func(r *stored.Reference) { r.SourceNumber, r.SourceStart, r.SourceEnd = 0, 0, 0 }
	l.send("s", read("a", listing(1, 40)), read("b", listing(10, 30)))
	all := contextsOn(t, l.page(page.DefaultLimit, "s"))[0]
	lead := all[1].Leads[0]
	if lead.Span != nil || *lead.Source != 0 || lead.Text != listing(10, 30) || !strings.Contains(lead.Notice, "not known") {
		t.Errorf("got %+v", lead)
	}
}

func TestEveryHighlightInTheExample(t *testing.T) {
	if checked, all := checkRecording(t, "../../../examples/scripted-session.jsonl", "tidy"); checked != all || all == 0 {
		t.Errorf("%d of %d markers have a highlight", checked, all)
	}
}

func TestEveryHighlightInTheCorpus(t *testing.T) {
	corpus := os.Getenv("IBID_CORPUS")
	if corpus == "" {
		t.Skip("set IBID_CORPUS to a folder whose events/ holds event files")
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "events", "*.jsonl*"))
	check(t, err)
	var checked, all int
	for _, path := range paths {
		some, of := checkRecording(t, path, "tidy")
		checked, all = checked+some, all+of
	}
	t.Logf("%d of %d markers in %d files have a highlight", checked, all, len(paths))
	if checked != all || all == 0 {
		t.Fail()
	}
}

// checkRecording plays an event file as one session. It counts the highlights that it checked, and all markers.
func checkRecording(t *testing.T, path, profile string) (checked, all int) {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	var references []client.Reference
	l := newLive(t, profile)
	l.use(func(c *client.Client) {
		player := replay.New(c, "s")
		for e, err := range event.Read(file) {
			check(t, err)
			e.Session = "s"
			check(t, player.Play(t.Context(), e, func(reply client.Reply) error {
				references = append(references, reply.References...)
				return reply.Err
			}))
		}
	})
	return checkHighlights(t, contextsOn(t, l.page(page.DefaultLimit, "s")), references), len(references)
}

// checkHighlights compares each highlight with what the client was told that its marker stands
// for, and with the line numbers that the marker gives for the source. It returns how many there are.
func checkHighlights(t *testing.T, contexts [][]shownText, references []client.Reference) (checked int) {
	t.Helper()
	textOf := map[string]string{}
	for _, reference := range references {
		textOf[reference.ID] = reference.Text
	}
	for _, all := range contexts {
		for _, text := range all {
			for i, lead := range text.Leads {
				words := text.After.marked("marker")[i]
				if lead.Span == nil {
					t.Errorf("%s has no highlight: %s", words, lead.Notice)
					continue
				}
				highlight, want := all[*lead.Source].After.slice(lead.Span[0], lead.Span[1]), textOf[marker.IDs(words)[0]]
				if !isSameText(highlight, want) || !hasNumberOf(words, highlight) {
					t.Errorf("%s highlights\n%.600s\nand stands for\n%.600s", words, highlight, want)
				}
				checked++
			}
		}
	}
	return checked
}

var (
	linePrefix   = regexp.MustCompile(`^(?:[-+ ]|\s*\d+(?:→|\t|:|-| ?[|│]| {2})|.+?(?::\d+:|-\d+-)|\s*\d+\s*)$`)
	sourceNumber = regexp.MustCompile(`^"?\[ibid \d+: [^"]*? as lines? (\d+)`)
)

// isSameText allows for escapes on either side, and for each line's number or sign.
func isSameText(a, b string) bool {
	for escapes := range 9 {
		first := strings.Split(jsonx.Unescape(a, escapes%3), "\n")
		second := strings.Split(jsonx.Unescape(strings.ToValidUTF8(b, "\uFFFD"), escapes/3), "\n")
		same := len(first) == len(second)
		for i := 0; same && i < len(first); i++ {
			same = isSameLine(first[i], second[i])
		}
		if same {
			return true
		}
	}
	return false
}

func isSameLine(a, b string) bool {
	for start := range len(a) + 1 {
		prefix, ends := strings.CutSuffix(b, a[start:])
		if ends && (start == 0 || linePrefix.MatchString(a[:start])) && (prefix == "" || linePrefix.MatchString(prefix)) {
			return true
		}
	}
	return false
}

func hasNumberOf(words, highlight string) bool {
	number := sourceNumber.FindStringSubmatch(words)
	// Above the marker, the host's number for the first line is not part of the text.
	return number == nil || strings.Contains(words, " above") ||
		regexp.MustCompile(`^(\s*|[^\n]+?[:-])`+number[1]+`\D`).MatchString(highlight)
}

func TestTheCheckKnowsOtherLines(t *testing.T) {
	part := listing(10, 30)
	for _, other := range []string{listing(11, 31), listing(10, 29), part[1:], part + "\n", numbered(10, listing(11, 31))} {
		if isSameText(other, part) {
			t.Errorf("it accepts\n%s", other)
		}
	}
	if hasNumberOf("[ibid 1: lines 1-21 as lines 10-30 in Read a", numbered(50, part)) {
		t.Error("it accepts other numbers")
	}
}
