package main

import (
	"os"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/report"
)

func TestEveryTableInTheDocsIsMade(t *testing.T) {
	var example report.Report
	if err := measure("../../examples/scripted-session.jsonl", &example); err != nil {
		t.Fatal(err)
	}
	r := reports{example, example, example, example}
	var all string
	for _, page := range pages {
		text, err := os.ReadFile("../../" + page)
		if err != nil {
			t.Fatal(err)
		}
		filled, err := fill(string(text), r.tables())
		if err != nil || filled == string(text) || block.ReplaceAllString(filled, "") != block.ReplaceAllString(string(text), "") {
			t.Errorf("%s: want only its tables changed, got the error %v", page, err)
		}
		all += filled
	}
	for name, table := range r.tables() {
		if !strings.Contains(all, table) {
			t.Errorf("no page has the table %s", name)
		}
	}
	if _, err := fill("<!-- table: other -->\n<!-- end -->", r.tables()); err == nil {
		t.Error("an unknown table was accepted")
	}
}

func TestVersionsHaveATotalAndAMedian(t *testing.T) {
	r := &report.Report{Profile: "tidy", Currency: "USD"}
	for version, with := range map[string][2]float64{"2.1.7": {90, 81}, "2.1.49": {5, 5}, "2.1.9": {5, 4.9}, "2.1.150": {2, 1}, "1.0.3": {1, 1}} {
		session := &report.Session{Version: version}
		session.Figures.Cost = report.Figure{Without: with[0], With: with[1], Saved: 1 - with[1]/with[0]}
		r.BySession = append(r.BySession, session)
	}
	const want = "| 1.x | 1 | $1.00 | 0.0% | 0.0% |\n| 2.1.0 to 2.1.49 | 3 | $100.00 | 9.1% | 2.0% |\n| 2.1.50 and later | 1 | $2.00 | 50.0% | 50.0% |\n"
	if got := versions(r); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
}
