package proxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/report"
)

// billAsAsked replies with the request's X-Reply header, compressed if it accepts that.
func billAsAsked(w http.ResponseWriter, request *http.Request) {
	text := "data: " + request.Header.Get("X-Reply") + "\n\n"
	if encoding := request.Header.Get("Accept-Encoding"); encoding != "" {
		w.Header().Set("Content-Encoding", encoding)
		text = compress(encoding, text)
	}
	if strings.Contains(text, `"error"`) {
		w.WriteHeader(http.StatusBadRequest)
	}
	must(io.WriteString(w, text))
}

func usage(read, written int) string {
	return fmt.Sprintf(`{"usage":{"input_tokens":3,"cache_read_input_tokens":%d,`+
		`"cache_creation_input_tokens":%d,"output_tokens":7}}`, read, written)
}

// bill sends a request, and waits until its usage has been reported.
func (r *rig) bill(body, reply string, headers ...string) string {
	got := r.forwarded(body, append(headers, "X-Reply", reply)...)
	if err := r.client.Close(); err != nil {
		r.Fatal(err)
	}
	return got.body
}

func (r *rig) report(session string) (whole report.Report) {
	response := must(r.client.Report(r.Context(), &ibidv1.GetReportRequest{Session: session}))
	if err := json.Unmarshal(response.GetJson(), &whole); err != nil {
		r.Fatal(err)
	}
	return whole
}

func TestAReportHasWhatWasBilled(t *testing.T) {
	r := newRig(t, client.Options{}, billAsAsked)
	session := []string{"X-Session-Id", "s"}
	r.bill(conversation(), usage(0, 9000), session...)
	r.bill(conversation(listing()), usage(9000, 1000), append(session, "Accept-Encoding", "gzip")...)
	folded := r.bill(repeat, usage(10000, 100), append(session, "Accept-Encoding", "zstd")...)
	later := r.bill(conversation(listing(), listing(), "ok"), usage(0, 10200), session...)
	if !strings.Contains(folded, "[ibid ") || !strings.HasPrefix(later, strings.TrimSuffix(folded, "]}")) {
		t.Fatal("the reports of usage disturbed the folding")
	}
	got := r.report("s")
	want := report.Billed{
		Requests: 4, Input: 12, CacheRead: 19000, CacheWrite: 20300, Output: 28, CacheMisses: 1, MissedTokens: 10103,
	}
	const cost = (12*3 + 19000*0.3 + 20300*3.75 + 28*15) / 1e6
	costIsRight := math.Abs(got.Billed.Cost-cost) < 1e-9
	got.Billed.Cost = 0
	if got.Billed != want || !costIsRight {
		t.Errorf("got %+v", got.Billed)
	}
	// The last two requests held the marker, and the last three the expand tool.
	saved := 2*(got.TokensIn-got.TokensOut) - 3*got.ToolTokens
	input := got.Figures.Input
	if got.Figures.RecordedCalls != 4 || input.With != 39312 || input.Without != float64(39312+saved) {
		t.Errorf("with %d tokens saved, got %+v", saved, got.Figures)
	}
}

func TestHarmFromAChangedHistoryIsCounted(t *testing.T) {
	r := newRig(t, client.Options{}, billAsAsked)
	secret := listing() + "token = ghp_" + "Zq8kT3vXb1LmN7cRw5YdH2sJf9GaU4eKp6Bo\n"
	r.bill(conversation(secret), usage(0, 9000))

	redacting := newRig(t, client.Options{Redact: true}, billAsAsked)
	redacting.service.ClientConnInterface = r.service.ClientConnInterface
	redacting.bill(conversation(secret, "ok"), `{"error":{"message":"thinking is bound to a different conversation"}}`)
	if got := r.report("").Billed; got.ThinkingErrors != 1 || got.CacheMisses != 0 {
		t.Errorf("after a refusal, got %+v", got)
	}
	redacting.bill(conversation(secret, "ok"), usage(0, 9100))
	if got := r.report("").Billed; got.MissesAfterChange != 1 {
		t.Errorf("after the retry, got %+v", got)
	}
	redacting.bill(conversation(secret, "ok", "done"), usage(0, 9200))
	if got := r.report("").Billed; got.MissesAfterChange != 1 || got.CacheMisses != 2 {
		t.Errorf("after a miss that was not ours, got %+v", got)
	}
}

func TestHostsHeadersNameTheSessionAndTheSubAgent(t *testing.T) {
	for want, headers := range map[string][]string{
		"s/main": {"Session-Id", "s", "Thread-Id", "s"},
		"s/t":    {"Session-Id", "s", "Thread-Id", "t"},
		"s/a":    {"X-Claude-Code-Session-Id", "s", "X-Claude-Code-Agent-Id", "a"},
		"s/c":    {"X-Session-Id", "c", "X-Parent-Session-Id", "s"},
	} {
		r := newRig(t, client.Options{}, billAsAsked)
		r.bill(repeat, usage(0, 9000), headers...)
		got := r.report("")
		first := got.BySession[0]
		if name := first.ID + "/" + first.Contexts[0].Name; name != want || got.Contexts != 1 || got.Billed.Requests != 1 {
			t.Errorf("%v: got %s, of %d contexts", headers, name, got.Contexts)
		}
	}
}
