package live_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
	"github.com/ibid/ibid/tokens"
)

var file = func() (text string) {
	for i := range 60 {
		text += fmt.Sprintf("shelf %d holds %d crates of part %x for the northern depot\n", i, i*37%101, uint32(i)*2654435761)
	}
	return text
}()

// host plays a host that confirms replies itself.
type host struct {
	*client.Context
	t      *testing.T
	client *client.Client
	calls  int
}

func newHost(t *testing.T, profile string) *host {
	c, err := client.New(client.Options{
		Conn: server.New(memstore.New(), server.Options{}).Conn(), Profile: profile, ManualConfirm: true, WindowTokens: 2000, Timeout: 1 << 40,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &host{Context: c.Context("s", ""), t: t, client: c}
}

func (h *host) send(tool, text string) client.Reply {
	h.calls++
	return h.TransformToolResult(h.t.Context(), client.ToolResult{Tool: tool, CallID: fmt.Sprint("c", h.calls), Text: text})
}

func (h *host) deliver(tool, text string) client.Reply {
	reply := h.send(tool, text)
	h.Confirm(reply)
	return reply
}

func (h *host) holds(items ...client.Item) client.Holding {
	holding, err := h.Holds(h.t.Context(), items)
	if err != nil {
		h.t.Fatal(err)
	}
	return holding
}

func (h *host) ask(request *ibidv1.GetReportRequest) (r report.Report, err error) {
	if err := h.Flush(h.t.Context()); err != nil {
		h.t.Fatal(err)
	}
	response, err := h.client.Report(h.t.Context(), request)
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(response.GetJson(), &r)
}

func (h *host) report() report.Report {
	r, err := h.ask(&ibidv1.GetReportRequest{})
	if err != nil {
		h.t.Fatal(err)
	}
	return r
}

func count(t *testing.T, text string) int64 {
	counter, err := tokens.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return int64(counter.Count(text))
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestASavingCountsOnlyOnceItsReplyArrived(t *testing.T) {
	h, size, tool := newHost(t, "exact"), count(t, file), count(t, marker.Definition)
	h.deliver("read", file)
	reply := h.send("cat", file)
	want(t, "before", h.report().Tally, report.Tally{
		Sessions: 1, Results: 2, TokensIn: 2 * size, TokensOut: 2 * size, Unconfirmed: 1, ToolTokens: tool, NetSaved: -tool,
	})
	h.Confirm(reply)
	folded := count(t, reply.Text)
	want(t, "after", h.report().Tally, report.Tally{
		Sessions: 1, Results: 2, References: 1, Markers: 1, TokensIn: 2 * size, TokensOut: size + folded, ToolTokens: tool, NetSaved: size - folded - tool,
	})
}

func TestTheThreeFigures(t *testing.T) {
	h, size, tool := newHost(t, "exact"), float64(count(t, file)), float64(count(t, marker.Definition))
	h.deliver("read", file)
	folded := float64(count(t, h.deliver("cat", file).Text))
	// The model was called before each result, and after the last.
	f := h.report().Figures
	want(t, "calls", f.Calls, 3)
	want(t, "input without", f.Input.Without, 0+size+2*size)
	want(t, "input with", f.Input.With, 3*tool+size+size+folded)
	without, with := 3.75*2*size+0.3*size, 3.75*(tool+size+folded)+0.3*(2*tool+size)
	if math.Abs(f.Cost.Saved-(1-with/without)) > 1e-9 {
		t.Errorf("cost: got %+v, want %v and %v millionths", f.Cost, without, with)
	}
}

func TestWhatTheHostShowsDecides(t *testing.T) {
	for name, test := range map[string]struct {
		arrive func(reply string) string
		saves  bool
	}{
		"as sent":  {func(reply string) string { return reply }, true},
		"wrapped":  {func(reply string) string { return "<output>\n" + reply + "\n</output>" }, true},
		"original": {func(string) string { return file }, false},
		"cut":      {func(string) string { return "[too long]" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, "exact")
			h.deliver("read", file)
			reply := h.send("cat", file)
			arrived := test.arrive(reply.Text)
			h.holds(client.Item{CallID: "c1", Text: file}, client.Item{CallID: "c2", Text: arrived})
			r, saved := h.report(), int64(0)
			if test.saves {
				saved = int64(reply.TokensIn - reply.TokensOut)
			}
			want(t, "results", r.Results, 2)
			want(t, "delivered", r.TokensOut, count(t, file)+count(t, arrived))
			want(t, "saved", r.TokensIn-r.TokensOut, saved)
			want(t, "confirmed", r.Unconfirmed == 0, test.saves)
		})
	}
}

func TestAnExpansionIsChargedOnce(t *testing.T) {
	h := newHost(t, "exact")
	h.deliver("read", file)
	reply := h.deliver("cat", file)
	before := h.report()
	expansion, err := h.client.Expand(t.Context(), reply.References[0].ID, client.Selection{})
	if err != nil {
		t.Fatal(err)
	}
	want(t, "net", h.report().NetSaved, before.NetSaved-count(t, expansion.Text))
	text := "Here it is:\n" + expansion.Text
	h.deliver(marker.ExpandTool, text)
	r := h.report()
	want(t, "net once it is a result", r.NetSaved, before.NetSaved-count(t, text))
	want(t, "rate", r.ExpansionRate, 1)
	want(t, "input with", r.Figures.Input.With-before.Figures.Input.With, float64(r.TokensOut+r.ToolTokens))
	want(t, "input without", r.Figures.Input.Without-before.Figures.Input.Without, float64(2*count(t, file)))
}

func TestAskingAgainIsCharged(t *testing.T) {
	h := newHost(t, "exact")
	h.deliver("read", file)
	h.deliver("cat", file)
	before := h.report()
	h.deliver("cat", file)
	r := h.report()
	want(t, "net", r.NetSaved, before.NetSaved-count(t, file))
	want(t, "passed", r.Passed["asked_again"].Results, 1)
	want(t, "most repeated", r.Repeated[0].Results, 2)
}

func TestARestoredOrphanTakesItsSavingBack(t *testing.T) {
	h := newHost(t, "exact")
	h.deliver("read", file)
	reply := h.deliver("cat", file)
	want(t, "orphans", len(h.holds(client.Item{CallID: "c2", Text: reply.Text}).Orphans), 1)
	h.holds(client.Item{CallID: "c2", Text: file})
	r := h.report()
	want(t, "results", r.Results, 2)
	want(t, "restored", r.RestoredTokens, int64(reply.TokensIn-reply.TokensOut))
	want(t, "net", r.NetSaved, -r.ToolTokens)
}

func TestAResultThatOutlivesCompactionCountsOnce(t *testing.T) {
	h := newHost(t, "exact")
	h.deliver("read", file)
	h.deliver("ls", "a.txt")
	h.report()
	if err := h.Lost(t.Context()); err != nil {
		t.Fatal(err)
	}
	h.holds(client.Item{CallID: "c2", Tool: "ls", Text: "a.txt"})
	want(t, "delivered", h.report().TokensOut, count(t, file)+count(t, "a.txt"))
}

func TestObserveGivesOnlyAnEstimate(t *testing.T) {
	var reports []report.Report
	for _, profile := range []string{"exact", "observe"} {
		h := newHost(t, profile)
		h.deliver("read", file)
		h.deliver("cat", file)
		reports = append(reports, h.report())
	}
	exact, observed := reports[0], reports[1]
	want(t, "delivered", observed.TokensOut, observed.TokensIn)
	if exact.Estimate != nil || observed.Estimate == nil {
		t.Fatalf("estimates %v and %v", exact.Estimate, observed.Estimate)
	}
	want(t, "estimate", observed.Estimate.Figures, exact.Figures)
	_, labelled := observed.Headlines()
	want(t, "labelled", labelled && strings.Contains(observed.Line(), "would save"), true)
}

func TestTheBudgetWarnsIsPassedAndRecovers(t *testing.T) {
	h := newHost(t, "observe")
	state := func() string { return h.report().BySession[0].Contexts[0].Fill.State }
	h.deliver("read", file[:len(file)/2])
	want(t, "at first", state(), "ok")
	h.deliver("cat", file)
	want(t, "near it", state(), "warning")
	h.deliver("head", file)
	want(t, "over it", state(), "passed")
	if err := h.Lost(t.Context()); err != nil {
		t.Fatal(err)
	}
	want(t, "compacted", *h.report().BySession[0].Contexts[0].Fill, report.Limit{Limit: 2000, Left: 2000, State: "ok"})
}

func TestChoosingSessions(t *testing.T) {
	h := newHost(t, "exact")
	for _, id := range []string{"ab", "abc", "b1", setup.ProbeSession + "1"} {
		h.Context = h.client.Context(id, "")
		h.deliver("read", file)
	}
	want(t, "all but the probe", h.report().Sessions, 3)
	for prefix, outcome := range map[string]string{"ab": "ab", "b": "b1", "a": "2 sessions begin", "x": "no session begins"} {
		r, err := h.ask(&ibidv1.GetReportRequest{Session: prefix})
		if err != nil && !strings.HasPrefix(err.Error(), outcome) || err == nil && (r.Sessions != 1 || r.BySession[0].ID != outcome) {
			t.Errorf("%q gave %v, %v", prefix, r.BySession, err)
		}
	}
	brief, err := h.ask(&ibidv1.GetReportRequest{Brief: true})
	if err != nil || brief.Sessions != 0 || brief.Today.Used != 3*count(t, file) {
		t.Errorf("brief: %+v, %v", brief.Today, err)
	}
}
