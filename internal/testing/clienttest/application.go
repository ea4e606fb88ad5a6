//go:build unix

package clienttest

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// turn is what the application is told to do.
type turn struct {
	Session string `json:"session"`
	Prompt  string `json:"prompt"`
	// Mode is "trim" or "summarise" if the framework must drop all but about the last turn.
	Mode string `json:"mode"`
}

// turnEnd is its answer.
type turnEnd struct {
	// History is all that it has stored of the session.
	History string
	// Refusal is the message of a RefusedError.
	Refusal string
}

// application drives an Adapter's program. Of the two interfaces, it has only what the scenarios use.
type application struct {
	*hosttest.World
	hosttest.Driver
	hosttest.Session
	Adapter

	// owner outlasts the scenarios, which share a process because frameworks load slowly.
	owner   *testing.T
	url     string
	process *process
	session string
	mode    string
	latest  turnEnd
}

func (*application) Traits() hosttest.Traits { return hosttest.Traits{RestoresOrphans: true} }

func (a *application) Open(*testing.T, hosttest.Options) hosttest.Session {
	a.session = strings.ToLower(rand.Text())
	a.mode = ""
	return a
}

func (a *application) Say(t *testing.T, prompt string) {
	t.Helper()
	if a.process == nil {
		command := a.World.Command(a.Adapter.Command[0], a.Adapter.Command[1:]...)
		command.Env = append(command.Env, "IBID_BIN="+a.Binary, "OPENAI_BASE_URL="+a.url+"/v1", "OPENAI_API_KEY=dummy")
		a.process = start(a.owner, command)
	}
	a.latest = turnEnd{}
	a.process.send(t, turn{Session: a.session, Prompt: prompt, Mode: a.mode})
	a.process.receive(t, &a.latest)
}

func (a *application) Resume(*testing.T) {
	a.process.kill()
	a.process = nil
}

// serveModel adds the endpoint at which OpenAI compacts a history.
func serveModel(t *testing.T, model http.Handler) (url string) {
	const compacted = `{"id":"resp_1","object":"response.compaction","created_at":1,"output":[
		{"type":"message","role":"user","content":[{"type":"input_text","text":"Summary: some searches."}]}]}`
	mux := http.NewServeMux()
	mux.Handle("/", model)
	mux.HandleFunc("/v1/responses/compact", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, compacted) // the application reports a failure
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
