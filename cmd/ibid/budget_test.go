//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/report"
)

// dollarReply bills 455,000 tokens: $0.05 of input, $0.20 and $0.125 for the cache, and $0.625 of output.
const dollarReply = `{"usage":{"input_tokens":10000,"cache_read_input_tokens":400000,` +
	`"cache_creation_input_tokens":20000,"output_tokens":25000}}`

// startProxy returns the base URL of the real proxy.
func (s shell) startProxy(upstream string) string {
	command := s.command("proxy", "--listen", "127.0.0.1:0", "--upstream", upstream)
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return nextLine(bufio.NewReader(out))
}

func eventually(t *testing.T, what string, isDone func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !isDone(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("%s did not come", what)
		}
	}
}

func TestABudgetInMoneyWarnsIsPassedRefusesAndRecovers(t *testing.T) {
	s := newShell(t)
	s.env = []string{"IBID_TIMEOUT_MS=60000"}
	var served atomic.Int64
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		_, _ = io.WriteString(w, dollarReply)
	}))
	defer upstream.Close()
	events := filepath.Join(s.home, "events")
	limit := func(dollars string) {
		writeFile(t, s.home, "config.toml", fmt.Sprintf("[budget]\nday_cost = %s\naction = 'refuse'\n"+
			"[command]\nrun = ['/bin/sh', '-c', '/bin/cat >> %s']\nevents = ['budget']\ntimeout = '1m'\n", dollars, events))
	}
	awaitEvents := func(count int) {
		t.Helper()
		eventually(t, fmt.Sprint("event ", count), func() bool {
			written, _ := os.ReadFile(events)
			return strings.Count(string(written), "\n") == count
		})
	}
	limit("2.4")
	base := s.startProxy(upstream.URL)
	post := func(path, body string, want int, headers ...string) string {
		t.Helper()
		request, _ := http.NewRequest(http.MethodPost, base+path, strings.NewReader(body))
		request.Header.Set("X-Claude-Code-Session-Id", "s")
		for _, name := range headers {
			request.Header.Set(name, "child")
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		text, _ := io.ReadAll(reply.Body)
		if reply.StatusCode != want {
			t.Fatalf("%s got %s: %s", body, reply.Status, text)
		}
		return string(text)
	}
	const (
		model  = `{"model":"claude-opus-4-5",`
		agent  = model + `"tools":[{"name":"Bash"}],"messages":[`
		prompt = `{"role":"user","content":"Go on."}`
		answer = `,{"role":"assistant","content":"Done."},`
		step   = `,{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"true"}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"ok"},{"type":"text","text":"A reminder."}]}`
		second   = agent + prompt + answer + prompt
		third    = second + step + step + answer + prompt + "]}"
		messages = "/v1/messages"
	)
	wantExit := func(want int, args ...string) {
		t.Helper()
		if got := s.run("", args...); got.exit != want {
			t.Errorf("ibid %v: want exit %d, got %+v", args, want, got)
		}
	}

	post(messages, agent+prompt+"]}", http.StatusOK)
	wantExit(0, "budget", "--fail-on", "warning")
	post(messages, second+"]}", http.StatusOK)
	awaitEvents(1)
	wantAll(t, s.ok("", "status"), "warning: cost today, $2.00 of $2.40")
	wantExit(0, "budget")
	wantExit(3, "budget", "--fail-on", "warning")

	// The turn in progress passes the limit and goes on, with a sub-agent and a request on the side.
	post(messages, second+step+"]}", http.StatusOK)
	awaitEvents(2)
	post(messages, agent+prompt+"]}", http.StatusOK, "X-Claude-Code-Agent-Id")
	post(messages, model+`"messages":[`+prompt+"]}", http.StatusOK)
	post(messages, second+step+step+"]}", http.StatusOK)

	wantAll(t, post(messages, third, http.StatusBadRequest), `"type":"invalid_request_error"`,
		"ibid refused this prompt. Budget passed: cost today, $", " of $2.40. Raise budget.day_cost ")
	post(messages, model+`"messages":[`+prompt+"]}", http.StatusBadRequest)
	wantAll(t, post("/v1/responses", `{"input":"Go on."}`, http.StatusBadRequest), `{"error":{`, "ibid refused")
	wantAll(t, post("/v1beta/models/m:generateContent", `{"contents":[{"parts":[{"text":"Go on."}]}]}`, http.StatusBadRequest),
		"INVALID_ARGUMENT", "ibid refused")
	var whole report.Report
	eventually(t, "the last usage", func() bool {
		whole = decode[report.Report](t, s.ok("", "report", "--json"))
		return whole.Billed.Requests == 6
	})
	if today := whole.Budgets.Today; served.Load() != 6 || whole.Billed.Tokens() != 6*455_000 ||
		today.Tokens != 6*455_000 || today.Cost != 6 || whole.DayCostLimit != 2.4 {
		t.Errorf("%d requests were served, and the report has %+v and %+v", served.Load(), whole.Billed, whole.Budgets)
	}
	wantExit(3, "budget")
	wantExit(3, "budget", "s", "--json")
	wantAll(t, s.ok("", "report"), "Spent today in all sessions: $6.00 for 2,730,000 billed tokens",
		"Budget passed: cost today, $6.00 of $2.40.")
	wantAll(t, s.ok("", "report", "--line"), "ibid: today $6.00/$2.40 PASSED\n")
	wantAll(t, s.ok(statusLineJSON, "statusline"),
		"ibid: context 50k/200k (25%) | cost $6.00 | saved ", " | today $6.00/$2.40 PASSED\n")

	s.ok("", "forget", "--all")
	s.ok("", "stop")
	wantAll(t, s.ok("", "status"), "not running", "passed: cost today, $6.00 of $2.40")
	wantAll(t, s.ok("", "check"), "is sound")
	// The totals move to a new store.
	exported := filepath.Join(s.home, "exported")
	s.ok("", "export", "-o", exported)
	if err := os.Remove(filepath.Join(s.home, "ibid.db")); err != nil {
		t.Fatal(err)
	}
	s.ok("", "import", exported)
	post(messages, third, http.StatusBadRequest)
	limit("100")
	post(messages, third, http.StatusOK)
	awaitEvents(3)
	wantExit(0, "budget", "--fail-on", "warning")

	told := strings.Split(readFile(t, events), "\n")
	wantAll(t, told[0], `"event":"budget"`, `"text":"Budget warning: cost today, $2.00 of $2.40."`, `"key":"budget.day_cost"`)
	wantAll(t, told[1], `"currency":"USD","used":3,"limit":2.4,"state":"passed","was":"warning"`)
	wantAll(t, told[2], `"state":"ok","was":"passed"`)
	if log := readFile(t, filepath.Join(s.home, "service.log")); strings.Count(log, "budget.day_cost") != 3 {
		t.Errorf("the log has:\n%s", log)
	}
}

// statusLineJSON has the fields of Claude Code 2.1.240.
const statusLineJSON = `{"session_id":"s","transcript_path":"/t.jsonl","cwd":"/w","version":"2.1.240",
	"model":{"id":"claude-opus-4-5","display_name":"Opus"},"workspace":{"current_dir":"/w","added_dirs":[]},
	"cost":{"total_cost_usd":1.234,"total_duration_ms":45000},"exceeds_200k_tokens":false,
	"context_window":{"total_input_tokens":50000,"total_output_tokens":900,"context_window_size":200000,
		"current_usage":{"input_tokens":1000,"output_tokens":900,"cache_creation_input_tokens":9000,"cache_read_input_tokens":40000},
		"used_percentage":25,"remaining_percentage":75}}`

func TestTheStatusLineShowsWhatItKnowsAndNeverFails(t *testing.T) {
	s := newShell(t)
	const hostsOwn = "ibid: context 50k/200k (25%) | cost $1.23\n"
	for input, want := range map[string]string{
		statusLineJSON: hostsOwn,
		`{"session_id":"s","context_window":{"context_window_size":200000,"current_usage":null,"used_percentage":null}}`: "ibid\n",
		`{"session_id":7,"cost":{"total_cost_usd":2},"context_window":"full"}`:                                           "ibid: cost $2.00\n",
		"": "ibid\n", "\x1b[2J{": "ibid\n", "[]": "ibid\n",
	} {
		if got := s.ok(input, "statusline"); got != want {
			t.Errorf("for %.40q, got %q, want %q", input, got, want)
		}
	}
	if s.status().Running {
		t.Error("it started the service")
	}
	s.transform(readOf("a", listing(60))+readOf("b", listing(60)), 2)
	saved := report.Short(s.report().NetSaved)
	wantAll(t, s.ok(statusLineJSON, "statusline"), strings.TrimSpace(hostsOwn)+" | saved "+saved+" tokens\n")
	writeFile(t, s.home, "config.toml", "[budget]\ncontext_tokens = 10\nsession_tokens = 20\n")
	wantAll(t, s.ok(statusLineJSON, "statusline"), " | fill ", "/10 PASSED | new text session ", "/20 PASSED\n")
	s.env = []string{"IBID_ADDRESS=no address"}
	if got := s.ok(statusLineJSON, "statusline"); got != hostsOwn {
		t.Errorf("with a mistake in the address, got %q", got)
	}
}
