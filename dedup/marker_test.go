package dedup_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func TestFirstMarkerIntroduces(t *testing.T) {
	r := newReader(join(code(1, 18)))
	r.options.Introduce = true
	first := `[ibid 123456789012: 8 lines as in Read f1, from "value01 := compute". ` +
		`The file or output is intact, only this view skips the repeat. ` +
		`To get the text, pass the id to the ibid_expand tool or run: ibid expand 123456789012]`
	second := `[ibid 123456789012: 8 lines as in Read f1, from "value11 := compute"]`
	r.want(t, join(code(1, 8), code(11, 18)), join(lines(first, second)))
	if !dedup.Introduces(first) || dedup.Introduces(second) {
		t.Error("Introduces does not tell the first marker from the second")
	}
}

func TestMarkerLeadsToOneText(t *testing.T) {
	a, b, same := code(1, 8), code(11, 18), slices.Repeat(lines("if err != nil { return err }"), 4)
	const unspacedTitle = "# 三月份的日历记录导出（草稿）"
	ruled := strings.Repeat("=", 32) + " tests coverage ===="
	for _, c := range []matchCase{
		{"a longer quote",
			join(lines("func (s *Server) StartAll() {"), a, lines("func (s *Server) Stop() {"), b),
			join(lines("func (s *Server) Stop() {"), b), `9 lines as in Read f1, from "func (s *Server) Stop"`},
		{"a quote that would end in a space",
			join(lines("the opening wordsmith"), a, lines("the opening words then"), b),
			join(lines("the opening words then"), b), `9 lines as in Read f1, from "the opening words then"`},
		{"starts that differ in white space only",
			join(lines("the opening words  then"), a, lines("the opening words then"), b),
			join(lines("the opening words then"), b), `8 lines as in Read f1, from "value11 := compute"`},
		{"a rival that is aligned otherwise",
			join(lines("CreatedAt time.Time // shown"), a, lines("CreatedAt     time.Time // secret"), b),
			join(lines("CreatedAt     time.Time // secret"), b), `9 lines as in Read f1, from "CreatedAt time.Time // secret"`},
		{"a later start", join(same[:1], a, same[:1], b), join(same[:1], b), `8 lines as in Read f1, from "value11 := compute"`},
		{"a start without words", join(lines("}"), b), join(lines("}"), b), `8 lines as in Read f1, from "value11 := compute"`},
		{"the source's line number",
			join(numbered("%d→", 1, slices.Concat(same[:1], a, same[:1], b))), join(same[:1], b),
			`9 lines as lines 10-18 in Read f1, from "if err != nil { return"`},
		{"no rank past the 3rd", join(same, a, same, b), join(same, b), `8 lines as in Read f1, from "value11 := compute"`},
		{"a start that says nothing", join(lines("Output:"), b), join(lines("Output:"), b), `8 lines as in Read f1, from "value11 := compute"`},
		{"a long span's end", join(code(1, 30)), join(code(1, 20)), `20 lines` + fromFirst + ` to "value20 := compute"`},
		{"a word after a long rule", join(lines(ruled), a), join(lines(ruled), a),
			`9 lines as in Read f1, from "` + strings.Repeat("=", 32) + ` tests coverage"`},
		{"a phrase without spaces", join(lines(unspacedTitle), a), join(lines(unspacedTitle), a),
			`9 lines as in Read f1, from "# 三月份的日历记录导出"`},
		{"copies are one text", join(a, lines("between"), a), join(a), "8 lines" + fromFirst},
		{"control characters", join(lines("\x1b[1mbold\ttitle"), a), join(lines("\x1b[1mbold\ttitle"), a),
			`9 lines as in Read f1, from "\u001b[1mbold title"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, references := newReader(c.source).fold(t, c.result)
			if len(references) != 1 || !strings.HasSuffix(got, marker(c.want)+"\n") {
				t.Errorf("got\n%s\nwant it to end in\n%s", got, marker(c.want))
			}
		})
	}
}

func TestValueMarkerLeadsToOneText(t *testing.T) {
	item := func(end string) string {
		return `{"a":"` + strings.Repeat(filler[:70]+`","b":"`, 6) + `","e":` + end + "}"
	}
	newReader("["+item("1")+","+item("2")+"]").want(t, "["+item("2")+"]",
		"["+quoted(marker(`object as in Read f1, from the 2nd {"a":"some words some words some words some words some words some…`))+"]")
}

func TestValueMarkerAllowsForOtherIndents(t *testing.T) {
	item := func(indent, name string) string {
		return "{\n" + indent + `"kind": "account", "name": "` + name + `", "about": "` + filler[:70] + `",` +
			` "more": "` + filler[:70] + `", "last": "` + filler[:70] + `"}`
	}
	got, _ := newReader("["+item("  ", "ann")+","+item("\t", "bob")+"]").fold(t, "["+item("\t", "bob")+"]")
	if !strings.Contains(got, "bob") {
		t.Errorf("the quote fits both items: %s", got)
	}
}

func TestFirstLine(t *testing.T) {
	body := code(1, 8)
	for _, c := range []struct {
		name, result    string
		host, firstLine int
		hasGutter       bool
		extent          string
	}{
		{"no numbers", join(body), 0, 0, false, "8 lines" + fromFirst},
		{"the tool's numbers", join(numbered("%d→", 7, body)), 0, 7, true, "lines 7-14" + unnumbered},
		{"the host's numbers", join(lines("new", "new"), body, lines("end")), 100, 102, false, "lines 102-109" + unnumbered},
	} {
		r := newReader(join(body))
		r.options.FirstLine = c.host
		_, got := r.fold(t, c.result)
		if len(got) != 1 || got[0].FirstLine != c.firstLine || got[0].HasGutter != c.hasGutter ||
			got[0].Source != 1 || got[0].Marker(testID) != marker(c.extent) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestPaddingCountsAgainstAGapInTheMiddle(t *testing.T) {
	short := numbered("step %d", 100, make([]string, 40))
	r, middle := newReader(join(short)), join(lines("new"), short, lines("end"))
	if _, got := r.fold(t, middle); len(got) != 1 {
		t.Fatalf("without padding: %d references", len(got))
	}
	r.options.FirstLine = 1
	r.want(t, middle, middle)
	if _, got := r.fold(t, join(lines("new"), short)); len(got) != 1 {
		t.Errorf("at the end: %d references", len(got))
	}
}

func TestMarkerIDs(t *testing.T) {
	got := dedup.MarkerIDs("[ibid 123: short] " + marker("x") + ` "[ibid 12345678901234: y]" [ibid `)
	if want := lines(testID, "12345678901234"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
