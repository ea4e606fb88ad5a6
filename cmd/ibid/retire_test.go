package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/cli/proxy"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/report"
	"github.com/ibid/ibid/internal/text/marker"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/boltstore"
)

var flatPrices = []string{"--price-input", "3", "--price-cache-read", "0.3", "--price-cache-write", "3.75", "--price-output", "15"}

func sourceFile(number, lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "limit%dx%d := measure(sample, %d, %x)\n", number, i, i*37%101, uint32(number*1000+i)*2654435761)
	}
	return text.String()
}

// longSession is ten turns of twelve calls. The model reads files, reads some again, and edits lines that it read long before.
type longSession struct {
	t *testing.T
	// pauses lets the cache expire before some turns and in one.
	pauses bool
	// rereads makes the model read a retired file again, where it would expand it.
	rereads bool
	elapsed atomic.Int64
	// step counts the calls that the script has made.
	step   int
	events bytes.Buffer
}

const sessionTurns, turnCalls = 10, 12

func (s *longSession) now() time.Time {
	return time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC).Add(time.Duration(s.elapsed.Load()))
}

func toolUse(id, name string, input map[string]any) []block {
	encoded, _ := json.Marshal(input)
	return []block{{Type: "tool_use", ID: id, Name: name, Input: encoded}}
}

// answer is the model's. Before it edits a line that it cannot see, it expands the result that had it.
func (s *longSession) answer(request modelRequest) []block {
	turn, call, id := s.step/turnCalls, s.step%turnCalls, fmt.Sprint("toolu_", s.step)
	answer := toolUse(id, "Bash", map[string]any{"command": fmt.Sprint("echo ", s.step)})
	switch {
	case call == turnCalls-1:
		answer = []block{{Type: "text", Text: fmt.Sprintf("Turn %d is done.", turn)}}
	case call < 3:
		answer = toolUse(id, "Read", map[string]any{"file": turn*3 + call, "limit": 200})
	case call == 8 && turn > 0:
		answer = toolUse(id, "Read", map[string]any{"file": turn*3 - 2, "limit": 60})
	case call == 5 && turn%3 == 2 && turn > 2:
		line := strings.Split(sourceFile((turn-4)*3, 200), "\n")[100]
		if marked := markerFor(request, line, fmt.Sprint("toolu_", (turn-4)*turnCalls)); marked != "" {
			if s.rereads {
				return toolUse("fetch_"+id, "Read", map[string]any{"file": (turn - 4) * 3, "limit": 200})
			}
			return toolUse("fetch_"+id, marker.ExpandTool, map[string]any{"id": marked})
		}
		answer = toolUse(id, "Edit", map[string]any{"old_string": line, "new_string": "limit := 0"})
	}
	s.step++
	return answer
}

// markerFor returns the marker in a call's result, unless some result shows the line.
func markerFor(request modelRequest, line, callID string) (id string) {
	for _, m := range request.Messages {
		for _, b := range m.Content {
			if strings.Contains(b.Content, line) {
				return ""
			}
			if ids := marker.IDs(b.Content); b.ToolUseID == callID && len(ids) > 0 {
				id = ids[0]
			}
		}
	}
	return id
}

func (s *longSession) record(event map[string]any) {
	event["time"] = s.now()
	_ = json.NewEncoder(&s.events).Encode(event)
}

// run plays the host through whatever front makes of the provider's URL. Without expand, there is no such tool.
func (s *longSession) run(front func(upstream string) string, expand func(id string) string) *billingProvider {
	provider := &billingProvider{now: s.now, answer: s.answer, lastUsed: map[string]time.Time{}}
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	url := front(upstream.URL)
	request := modelRequest{Model: "claude-opus-5-5", System: listing(400), Tools: []json.RawMessage{[]byte(`{"name":"Read"}`)}}
	if expand != nil {
		request.Tools = append(request.Tools, []byte(marker.Definition))
	}
	for turn := range sessionTurns {
		if s.pauses && turn%4 == 2 {
			s.elapsed.Add(int64(20 * time.Minute))
		}
		next := block{Type: "text", Text: fmt.Sprintf("Now do part %d.", turn)}
		s.record(map[string]any{"kind": "user", "text": next.Text})
		for next.Type != "" {
			request.Messages = append(request.Messages, message{"user", []block{next}})
			reply := s.post(url, request)
			request.Messages = append(request.Messages, message{"assistant", reply.Content})
			next = s.act(reply.Content[1], expand)
		}
	}
	return provider
}

func (s *longSession) post(url string, request modelRequest) (reply modelReply) {
	body, _ := json.Marshal(request)
	sent, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, url+"/v1/messages", bytes.NewReader(body))
	sent.Header.Set("X-Session-Id", "long")
	response, err := http.DefaultClient.Do(sent)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("step %d was refused: %s", s.step, text)
	}
	reply = decode[modelReply](s.t, string(text))
	s.elapsed.Add(int64(5 * time.Second))
	s.record(map[string]any{
		"kind": "usage", "model": request.Model, "input_tokens": 0, "cache_read_tokens": reply.Usage.Read,
		"cache_write_tokens": reply.Usage.Write, "output_tokens": reply.Usage.Output,
	})
	return reply
}

// act returns the result of a call, or nothing for the model's last words.
func (s *longSession) act(written block, expand func(string) string) block {
	if written.Type == "text" {
		s.record(map[string]any{"kind": "assistant", "text": written.Text})
		return block{}
	}
	s.record(map[string]any{"kind": "call", "call_id": written.ID, "tool": written.Name, "args": written.Input})
	input := decode[struct {
		File, Limit int
		ID          string
	}](s.t, string(written.Input))
	text := "ok"
	switch written.Name {
	case "Read":
		text = sourceFile(input.File, input.Limit)
	case marker.ExpandTool:
		text = expand(input.ID)
	}
	if s.pauses && written.ID == "toolu_90" {
		s.elapsed.Add(int64(15 * time.Minute))
	}
	s.record(map[string]any{"kind": "result", "call_id": written.ID, "tool": written.Name, "args": written.Input, "text": text})
	return block{Type: "tool_result", ToolUseID: written.ID, Content: text}
}

// throughTheProgram runs the session behind "ibid proxy", and returns the provider and ibid's own report.
func throughTheProgram(s shell, session *longSession) (*billingProvider, report.Report) {
	command := s.command("proxy", "--listen", "127.0.0.1:0")
	front := func(upstream string) string {
		command.Args = append(command.Args, "--upstream", upstream)
		command.Env = append(command.Env, "IBID_TIMEOUT_MS=60000")
		out, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			s.t.Fatal(err)
		}
		url, _ := bufio.NewReader(out).ReadString('\n')
		return strings.TrimSpace(url)
	}
	expand := func(id string) string {
		c, _ := client.New(client.Options{Home: s.home, Timeout: time.Minute})
		defer c.Close()
		return expansion(s.t, c, id)
	}
	provider := session.run(front, expand)
	_ = command.Process.Signal(os.Interrupt)
	_ = command.Wait()
	return provider, decode[report.Report](s.t, s.ok("", append([]string{"report", "--json"}, flatPrices...)...))
}

// withItsOwnClock is throughTheProgram for the same proxy and service inside the test, where time can pass.
func withItsOwnClock(s shell, session *longSession) (*billingProvider, report.Report) {
	kept, err := boltstore.Open(filepath.Join(s.home, "clocked.db"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer kept.Close()
	service := server.New(kept, server.Options{ConfigFile: filepath.Join(s.home, "config.toml"), Now: session.now})
	c, _ := client.New(client.Options{Conn: service.Conn(), Timeout: time.Minute})
	front := func(upstream string) string {
		handler, _ := proxy.New(c, []setup.Route{{Upstream: upstream}}, proxy.Network(), log.New(io.Discard, "", 0))
		listening := httptest.NewServer(handler)
		s.t.Cleanup(listening.Close)
		return listening.URL
	}
	provider := session.run(front, func(id string) string { return expansion(s.t, c, id) })
	c.Close()
	response, err := ibidv1.NewIbidServiceClient(service.Conn()).GetReport(s.t.Context(), &ibidv1.GetReportRequest{
		InputPrice: new(3.0), CacheReadPrice: new(0.3), CacheWritePrice: new(3.75), OutputPrice: new(15.0),
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return provider, decode[report.Report](s.t, string(response.GetJson()))
}

func expansion(t *testing.T, c *client.Client, id string) string {
	expanded, err := c.Expand(t.Context(), id, client.Selection{Fence: true})
	if err != nil {
		t.Fatal(err)
	}
	return expanded.Text
}

func TestTheBenchAndTheReportAgreeWithWhatAProviderBills(t *testing.T) {
	for _, c := range []struct {
		name                    string
		pauses, retire, rereads bool
		through                 func(shell, *longSession) (*billingProvider, report.Report)
	}{
		{"folding", false, false, false, throughTheProgram},
		{"retiring", false, true, false, throughTheProgram},
		{"retiring, and reading again", false, true, true, withItsOwnClock},
		{"folding with pauses", true, false, false, withItsOwnClock},
		{"retiring with pauses", true, true, false, withItsOwnClock},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			recorded := &longSession{t: t, pauses: c.pauses}
			plain := recorded.run(func(upstream string) string { return upstream }, nil)
			args := append([]string{"bench", "--json", writeFile(t, t.TempDir(), "long.jsonl", recorded.events.String())}, flatPrices...)
			if c.retire {
				args = append(args, "--retire")
			}
			replay := decode[report.Report](t, s.ok("", args...))

			writeFile(t, s.home, "config.toml", fmt.Sprintf("retire = %v\n", c.retire))
			provider, live := c.through(s, &longSession{t: t, pauses: c.pauses, rereads: c.rereads})
			t.Logf("billed %.4f without ibid and %.4f with it; the bench says %.4f with it, and the report %.4f without; %+v",
				plain.billed, provider.billed, replay.Figures.Cost.With, live.Figures.Cost.Without, live.Retired)
			for name, pair := range map[string][2]float64{
				"the bench with ibid": {replay.Figures.Cost.With, provider.billed}, "the bench without": {replay.Figures.Cost.Without, plain.billed},
				"the report with ibid": {live.Figures.Cost.With, provider.billed}, "the report without": {live.Figures.Cost.Without, plain.billed},
			} {
				// The bench's model always expands.
				isComparable := !c.rereads || name != "the bench with ibid"
				if isComparable && math.Abs(pair[0]/pair[1]-1) > 0.02 {
					t.Errorf("%s says %.4f, and %.4f was billed", name, pair[0], pair[1])
				}
			}
			extra := int64(provider.calls - plain.calls)
			if provider.refused > 0 || live.Billed.MissesAfterChange > 0 || replay.Figures.ExtraCalls != extra || live.Figures.ExtraCalls != extra {
				t.Errorf("%d refused and %d extra calls; the bench has %+v, and the report %+v", provider.refused, extra, replay.Figures, live.Totals)
			}
			if c.retire != (live.Retired.Batches > 1 && extra > 0 && provider.billed < 0.8*plain.billed) || replay.Retired.Batches != live.Retired.Batches {
				t.Errorf("the bench retires %+v, and the proxy %+v", replay.Retired, live.Retired)
			}
		})
	}
}
