//go:build unix

package hosttest

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Call is a tool call for the model to make. The model sets its ID.
type Call struct {
	Tool string
	Args map[string]any
	// Input stands in the place of Args for a tool that takes free text, in the Responses protocol.
	Input string
	ID    string
}

// Answer is what the model says to one request.
type Answer struct {
	Calls []*Call
	Text  string
	// Overflow refuses the request as too long for the context.
	Overflow bool
	// InputTokens is the usage to report. Zero reports a quarter of the request's bytes.
	InputTokens int

	model string
	bill  bill
}

// Step answers one request. It runs outside the test's goroutine.
type Step func(*Request) Answer

// Do is a step that makes these calls at once.
func Do(calls ...*Call) Step { return func(*Request) Answer { return Answer{Calls: calls} } }

// Script is one turn: its steps, and then a closing message.
type Script struct {
	// Prompt makes the model follow the script, wherever in a user's message it stands.
	Prompt string
	// Done is closed once the model has sent the closing message.
	Done chan struct{}

	steps []Step
}

// Model is a scripted model that speaks Anthropic's Messages, OpenAI's Chat Completions
// and Responses, and Gemini.
type Model struct {
	// IsSide knows the host's requests that are no step of a conversation. Those
	// without tools never are.
	IsSide func(*Request) bool

	mu       sync.Mutex
	scripts  []*Script
	latest   *Script
	requests []*Request
	calls    int
	binding  binding
	// itemises gives each request counts of its own.
	itemises bool
}

// closing begins the message that ends a turn. A number follows, to tell them apart.
const closing = "Done."

var scriptTag = regexp.MustCompile(`follow script (\d+)\.`)

// Script adds a turn.
func (m *Model) Script(steps ...Step) *Script {
	m.mu.Lock()
	defer m.mu.Unlock()
	prompt := fmt.Sprintf("Please follow script %d.", len(m.scripts))
	script := &Script{Prompt: prompt, Done: make(chan struct{}), steps: steps}
	m.scripts = append(m.scripts, script)
	return script
}

// letRetire has the model accept changed results until the test ends.
func (m *Model) letRetire(t *testing.T) {
	set := func(retires bool) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.binding.retires = retires
	}
	set(true)
	t.Cleanup(func() { set(false) })
}

// Requests returns every request so far.
func (m *Model) Requests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Result returns a call's result as the model first got it.
func (m *Model) Result(call *Call) (Item, bool) {
	for _, request := range m.Requests() {
		if item, ok := request.Result(call); ok && !request.Side {
			return item, true
		}
	}
	return Item{}, false
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bodyOf(r)
	ends := func(suffix string) bool { return strings.HasSuffix(r.URL.Path, suffix) }
	serve := func(parse func([]byte) (*Request, error), write func(*Request, Answer)) {
		request, err := parse(body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.Path = r.URL.Path
		request.Header = r.Header
		answer := m.answer(request)
		m.charge(request, &answer)
		write(request, answer)
	}
	switch {
	case ends("/count_tokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": len(body) / 4})
	case ends(":countTokens"):
		writeJSON(w, http.StatusOK, object{"totalTokens": len(body) / 4})
	case ends("/v1/models"):
		writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{"id": "mock", "object": "model"}}})
	case ends("/messages"):
		serve(parseRequest, func(r *Request, a Answer) { writeAnthropic(w, a, signatureOf(r), r.stream) })
	case ends("/chat/completions"):
		serve(parseRequest, func(r *Request, a Answer) { writeOpenAI(w, a, r.stream) })
	case ends("/responses"):
		serve(parseResponses, func(r *Request, a Answer) { writeResponses(w, r, a) })
	case ends(":generateContent"), ends(":streamGenerateContent"):
		serve(parseGemini, func(r *Request, a Answer) { writeGemini(w, r, a, ends(":streamGenerateContent")) })
	default:
		http.NotFound(w, r)
	}
}

// bodyOf reports no error, since a short or damaged body fails to parse.
func bodyOf(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Encoding") == "zstd" {
		body, _ = zstd.DecodeTo(nil, body)
	}
	return body
}

func (m *Model) answer(request *Request) Answer {
	answer := m.nextStep(request)(request)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, call := range answer.Calls {
		m.calls++
		call.ID = fmt.Sprintf("call_%d_x", m.calls)
	}
	m.binding.sign(request, answer)
	return answer
}

func (m *Model) nextStep(request *Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	request.Side = len(request.Tools) == 0 || request.compacts || m.IsSide != nil && m.IsSide(request)
	request.number = len(m.requests)
	m.binding.check(request)
	m.requests = append(m.requests, request)
	say := func(text string) Step { return func(*Request) Answer { return Answer{Text: text} } }
	if request.Side {
		summary := "Summary: the assistant used some tools."
		if m.latest != nil && !m.latest.finished() {
			summary += " It must go on. " + m.latest.Prompt
		}
		if request.Has("a <summary> block") {
			// Claude Code would ask again.
			summary = "<summary>" + summary + "</summary>"
		}
		return say(summary)
	}
	// A trim in the middle of a turn may have taken the prompt.
	script := m.scriptNamedIn(request)
	if script == nil {
		script = m.latest
	}
	if script == nil {
		return say("There is no script.")
	}
	m.latest = script
	if len(script.steps) > 0 {
		step := script.steps[0]
		script.steps = script.steps[1:]
		return step
	}
	if !script.finished() {
		close(script.Done)
	}
	return say(fmt.Sprintf("%s (%d)", closing, request.number))
}

// scriptNamedIn returns the last script that a user's message names, unless that
// is finished: a sub-agent's report may quote its prompt.
func (m *Model) scriptNamedIn(request *Request) (named *Script) {
	for _, item := range request.Items {
		if item.Role != RoleUser {
			continue
		}
		for _, match := range scriptTag.FindAllStringSubmatch(item.Text, -1) {
			if number, _ := strconv.Atoi(match[1]); number < len(m.scripts) && (named == nil || !m.scripts[number].finished()) {
				named = m.scripts[number]
			}
		}
	}
	return named
}

func (s *Script) finished() bool {
	select {
	case <-s.Done:
		return true
	default:
		return false
	}
}
