package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/tokens"
)

const (
	conversationTokens = 200_000
	// settleTime lets what a proxy does after its reply end, so that it slows no other job.
	settleTime = 20 * time.Millisecond

	scriptedReply = `event: message_start
data: {"type":"message_start","message":{"id":"m","role":"assistant","content":[],"usage":{"input_tokens":9}}}

event: message_delta
data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}

event: message_stop
data: {"type":"message_stop"}

`
)

func newUpstream() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body) // the sender reports a failure
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, scriptedReply)
	}))
}

// conversation is a request in Anthropic's form that grows by one call and its 4 KB result at a time.
type conversation struct {
	lab  *lab
	body []byte
	// next is the number of the corpus's next result.
	next int
}

const conversationEnd = "]}"

// newConversation takes its results from the corpus's first onwards.
func (l *lab) newConversation(first int) *conversation {
	body := fmt.Appendf(nil, `{"model":"claude-sonnet-4-6","max_tokens":100,"stream":true,`+
		`"messages":[{"role":"user","content":"Begin at %d."}`+conversationEnd, first)
	return &conversation{lab: l, body: body, next: first}
}

func (c *conversation) grow() {
	result := c.lab.result(c.next)
	c.next++
	c.body = fmt.Appendf(bytes.TrimSuffix(c.body, []byte(conversationEnd)),
		`,{"role":"assistant","content":[{"type":"tool_use","id":%[1]q,"name":"fetch_page","input":%s}]},`+
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":"%[3]s"}]}`+conversationEnd,
		result.CallID, result.Arguments, jsonx.Encode(result.Text))
}

func (c *conversation) sendTo(baseURL string) {
	request := must(http.NewRequest(http.MethodPost, baseURL+"/v1/messages", bytes.NewReader(c.body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Api-Key", "dummy")
	reply := must(http.DefaultClient.Do(request))
	defer reply.Body.Close()
	text := must(io.ReadAll(reply.Body))
	if reply.StatusCode != http.StatusOK || !bytes.Contains(text, []byte("message_stop")) {
		check(fmt.Errorf("%s answered %s: %.300s", baseURL, reply.Status, text))
	}
}

// resultsToFill is how many results, from the first onwards, make a whole conversation.
func (l *lab) resultsToFill(first int) (results int) {
	counter := must(tokens.Load(tokens.Default))
	for total := 0; total < conversationTokens; results++ {
		total += counter.Count(l.result(first + results).Text)
	}
	return results
}

// relay is a proxy's process.
type relay struct {
	process *exec.Cmd
	url     string
}

func (s service) startProxy(upstream string) relay {
	process := s.command("proxy", "--listen", "127.0.0.1:0", "--upstream", upstream)
	// A request that timed out would look quick and light.
	process.Env = append(process.Env, "IBID_TIMEOUT_MS=60000")
	output := must(process.StdoutPipe())
	check(process.Start())
	return relay{process, strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))}
}

func (r relay) stop() {
	// Either fails only if the process has ended, which a request has then shown.
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

func (s service) checkNoneMissed() {
	if counts := missed.Read(s.home); len(counts) > 0 {
		check(fmt.Errorf("the proxy let requests pass without the service: %v", counts))
	}
}

func proxyTime(l *lab) []row {
	const rounds = 41
	upstream := newUpstream()
	defer upstream.Close()
	s := l.newService(false)
	defer s.stop()
	proxy := s.startProxy(upstream.URL)
	defer proxy.stop()
	urls := []string{upstream.URL, proxy.url}
	if l.headroom != "" {
		peer := l.startHeadroom(upstream.URL)
		defer peer.stop()
		urls = append(urls, peer.url)
	}

	c := l.newConversation(0)
	full := l.resultsToFill(0)
	jobs := []func(){
		func() { validateAndHash(c.body) },
		func() { s.send(fmt.Sprint("s", c.next/50), l.result(2*full+c.next)) },
	}
	for _, url := range urls {
		jobs = append(jobs, func() { c.sendTo(url) })
	}
	// Each proxy sees the whole conversation grow. It has its full size in the middle round.
	for range full - rounds/2 {
		c.grow()
		for _, job := range jobs {
			job()
		}
	}
	times := settledMedians(rounds, c.grow, jobs)
	s.checkNoneMissed()

	const what = "What the proxy adds to a request of 200,000 tokens"
	reading, call, direct, relayed := times[0], times[1], times[2], times[3]
	rows := []row{atMost(what, relayed-direct, reading+call, "`json.Valid`, SHA-256 and a 4 KB call", 3)}
	if l.headroom != "" {
		rows = append(rows, atMost(what, relayed-direct, times[4]-direct, "Headroom "+headroomVersion+", offline", 0.1))
	}
	return rows
}

func validateAndHash(body []byte) [sha256.Size]byte {
	if !json.Valid(body) {
		check(errors.New("the request is not JSON"))
	}
	return sha256.Sum256(body)
}

// settledMedians is like medians, with a step before each round and a pause before each job that are not timed.
func settledMedians(rounds int, prepare func(), jobs []func()) (middle []time.Duration) {
	times := make([][]time.Duration, len(jobs))
	for range rounds {
		prepare()
		for i, job := range jobs {
			time.Sleep(settleTime)
			times[i] = append(times[i], timed(job))
		}
	}
	for _, ofJob := range times {
		slices.Sort(ofJob)
		middle = append(middle, ofJob[rounds/2])
	}
	return middle
}

func proxyMemory(l *lab) []row {
	const conversations, resultsApart, lastRequests, limit = 20, 140, 20, 200
	upstream := newUpstream()
	defer upstream.Close()
	s := l.newService(false)
	defer s.stop()
	proxy := s.startProxy(upstream.URL)
	defer proxy.stop()
	pids := []int{proxy.process.Process.Pid, int(must(s.Status(context.Background())).GetPid())}

	var hosts errgroup.Group
	var grown sync.WaitGroup
	grown.Add(conversations)
	for i := range conversations {
		hosts.Go(func() (err error) {
			defer catch(&err)
			isGrown := sync.OnceFunc(grown.Done)
			defer isGrown()
			c := l.newConversation(i * resultsApart)
			for left := l.resultsToFill(c.next); left > 0; left-- {
				if left == lastRequests {
					// All reach their full size together.
					isGrown()
					grown.Wait()
				}
				c.grow()
				c.sendTo(proxy.url)
			}
			return nil
		})
	}
	peaks := peakMemory(pids, hosts.Wait)
	s.checkNoneMissed()
	total := peaks[0] + peaks[1]
	return []row{{
		what:   "Memory of the proxy and the service, 20 such conversations at once",
		figure: fmt.Sprintf("%.0f MB at most", total), baseline: "mapped files aside",
		outcome: fmt.Sprintf("%.0f MB and %.0f MB", peaks[0], peaks[1]),
		target:  fmt.Sprintf("< %d MB", limit), holds: total < limit,
	}}
}

// peakMemory returns the megabytes of each process when, during work, their sum was highest.
func peakMemory(pids []int, work func() error) (peaks []float64) {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	for highest := 0.0; ; {
		var sizes []float64
		total := 0.0
		for _, pid := range pids {
			size := number(`RssAnon:\s+(\d+)`, must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))) * 1024 / megabyte
			sizes = append(sizes, size)
			total += size
		}
		if total > highest {
			highest = total
			peaks = sizes
		}
		select {
		case err := <-ended:
			check(err)
			return peaks
		case <-time.After(10 * time.Millisecond):
		}
	}
}
