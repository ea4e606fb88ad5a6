package client_test

import (
	"encoding/json"
	"fmt"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/report"
)

// billedAgent is a loop whose every result is the same listing.
type billedAgent struct {
	*testing.T
	link   *link
	client *client.Client
	reader *client.Context
}

func newBilledAgent(t *testing.T) *billedAgent {
	l := newLink()
	c := newClient(t, client.Options{Conn: l, Project: "/home/me/depot"})
	return &billedAgent{T: t, link: l, client: c, reader: c.Context("s", "")}
}

func usageOfCall(number int) client.Usage {
	return client.Usage{
		Receipt: fmt.Sprint("msg_", number), Model: "claude-sonnet-4-5", AnswerCallID: fmt.Sprint("c", number),
		Input: 3, CacheRead: 5000 * number, CacheWrite: 5000, CacheWriteHour: 1000, Output: 20,
	}
}

func (a *billedAgent) bill(number int) {
	if err := a.reader.ReportUsage(a.Context(), usageOfCall(number)); err != nil {
		a.Fatal(err)
	}
}

// relay reports calls as a proxy would.
func (a *billedAgent) relay(session string) func(int) {
	return func(number int) { a.relayOne(session, number) }
}

func (a *billedAgent) relayOne(session string, number int) {
	usage := usageOfCall(number)
	_, err := ibidv1.NewIbidServiceClient(a.link).ReportContext(a.Context(), &ibidv1.ReportContextRequest{
		Session: session,
		Usage: &ibidv1.Usage{
			Receipt: fmt.Sprint("random", number), Model: usage.Model, Relayed: true,
			InputTokens: 3, CacheReadTokens: uint32(usage.CacheRead), CacheWriteTokens: 5000, CacheWriteHourTokens: 1000,
			OutputTokens: 20,
		},
	})
	if err != nil {
		a.Fatal(err)
	}
}

func (a *billedAgent) read(number int) {
	a.reader.TransformToolResult(a.Context(), readOf(fmt.Sprint("c", number), listing("north")))
}

// play makes four calls, of which three read.
func (a *billedAgent) play(beforeTool, afterTool func(number int)) (whole report.Report) {
	for number := range 4 {
		beforeTool(number)
		if number < 3 {
			a.read(number)
		}
		afterTool(number)
	}
	return a.report()
}

func (a *billedAgent) report() (whole report.Report) {
	if err := a.reader.Flush(a.Context()); err != nil {
		a.Fatal(err)
	}
	response, err := a.client.Report(a.Context(), &ibidv1.GetReportRequest{})
	if err != nil {
		a.Fatal(err)
	}
	if err := json.Unmarshal(response.GetJson(), &whole); err != nil {
		a.Fatal(err)
	}
	return whole
}

func nothing(int) {}

func TestReportedUsageIsWhatTheReportCounts(t *testing.T) {
	a := newBilledAgent(t)
	got := a.play(a.bill, nothing)
	billed := got.Billed
	billed.Cost = 0
	want := report.Billed{Requests: 4, Input: 12, CacheRead: 30000, CacheWrite: 20000, CacheWriteHour: 4000, Output: 80}
	if billed != want || got.Figures.RecordedCalls != 4 || got.Figures.Calls != 4 || got.Figures.Input.Saved <= 0 {
		t.Errorf("got %+v and %+v", billed, got.Figures)
	}
	if project := got.BySession[0].Project; project != "/home/me/depot" {
		t.Errorf("the project is %q", project)
	}

	for name, play := range map[string]func(*billedAgent) report.Report{
		"late":                func(a *billedAgent) report.Report { return a.play(nothing, a.bill) },
		"twice":               func(a *billedAgent) report.Report { return a.play(a.bill, a.bill) },
		"and then by a proxy": func(a *billedAgent) report.Report { return a.play(a.bill, a.relay("")) },
		"first by a proxy":    func(a *billedAgent) report.Report { return a.play(a.relay("s"), a.bill) },
	} {
		if other := play(newBilledAgent(t)); other.Billed != got.Billed || other.Figures != got.Figures {
			t.Errorf("reported %s: got %+v and %+v, want %+v", name, other.Billed, other.Figures, got.Figures)
		}
	}
}

func TestARequestThatAProxyBilledUnderAnotherSessionCountsOnce(t *testing.T) {
	a := newBilledAgent(t)
	twice := func(number int) {
		a.bill(number)
		a.bill(number)
	}
	if got := a.play(a.relay(""), twice); got.Billed.Requests != 4 {
		t.Errorf("got %+v", got.Billed)
	}
}

func TestEqualCountsFromOneSideAreTwoRequests(t *testing.T) {
	a := newBilledAgent(t)
	for range 2 {
		if err := a.reader.ReportUsage(t.Context(), client.Usage{Input: 40, Output: 5, Aside: true}); err != nil {
			t.Fatal(err)
		}
	}
	if got := a.report(); got.Billed.Requests != 2 {
		t.Errorf("got %+v", got.Billed)
	}
}

func TestAForkIsNotChargedForTheHistoryThatItBeganWith(t *testing.T) {
	a := newBilledAgent(t)
	for number := range 5 {
		a.reader.Saw(client.Item{Kind: client.KindUserMessage, Text: fmt.Sprint("question ", number)})
		a.reader.Saw(client.Item{Kind: client.KindAssistantMessage, Text: fmt.Sprint("answer ", number)})
	}
	a.reader.Saw(client.Item{Kind: client.KindUserMessage, Text: "go on"})
	if got := a.play(a.bill, nothing).Figures; got.Calls != 4 || got.RecordedCalls != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestAContextThatLacksMostBillsIsNotCalledRecorded(t *testing.T) {
	a := newBilledAgent(t)
	onlyLast := func(number int) {
		if number == 3 {
			a.bill(number)
		}
	}
	if got := a.play(onlyLast, nothing).Figures; got.Calls != 4 || got.RecordedCalls != 0 {
		t.Errorf("got %+v", got)
	}
}
