//go:build hosts

// Package sdks_test runs a program on the providers' own SDKs under "ibid run".
package sdks_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// inStep sends each event of a reply only once the program has the one before. So a
// proxy that held a chunk back would wait for ever, however fast the machine is.
type inStep struct {
	http.ResponseWriter
	t        *testing.T
	receipts chan struct{}
}

func (w inStep) Write(event []byte) (int, error) {
	written, err := w.ResponseWriter.Write(event)
	if err != nil || w.t.Failed() {
		return written, err
	}
	err = http.NewResponseController(w.ResponseWriter).Flush()
	select {
	case <-w.receipts:
	case <-time.After(30 * time.Second):
		w.t.Errorf("this event did not reach the program by itself: %s", event)
	}
	return written, err
}

func serveInStep(t *testing.T, model http.Handler) (url string) {
	receipts := make(chan struct{}, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("/receipt", func(http.ResponseWriter, *http.Request) { receipts <- struct{}{} })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { model.ServeHTTP(inStep{w, t, receipts}, r) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// agent has only a shell, and makes one turn.
type agent struct {
	*hosttest.World
	hosttest.Driver
	hosttest.Session

	api, upstream string
}

func (*agent) Traits() hosttest.Traits { return hosttest.Traits{RestoresOrphans: true} }

func (a *agent) Open(*testing.T, hosttest.Options) hosttest.Session { return a }

func (a *agent) Read(path string) hosttest.Call { return a.Shell("cat " + path) }

func (*agent) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "shell", Args: map[string]any{"command": command}}
}

func (a *agent) Say(t *testing.T, prompt string) {
	variables := []string{
		"ANTHROPIC_BASE_URL=" + a.upstream, "OPENAI_BASE_URL=" + a.upstream + "/v1", "GOOGLE_GEMINI_BASE_URL=" + a.upstream,
		"ANTHROPIC_API_KEY=dummy", "OPENAI_API_KEY=dummy",
	}
	a.Relay(t, variables, "node", hosttest.Cache(t, "sdks", "agent.mts"), a.api, a.upstream+"/receipt", prompt)
}

func TestStreaming(t *testing.T) {
	world := hosttest.NewWorld(t)
	for _, want := range []struct{ api, path string }{
		{"messages", "/v1/messages"}, {"chat", "/v1/chat/completions"}, {"responses", "/v1/responses"},
	} {
		t.Run(want.api, func(t *testing.T) {
			a := &agent{World: world, api: want.api, upstream: serveInStep(t, world.Model)}
			s := hosttest.NewScene(t, world, a, hosttest.Options{})
			reread, f := s.Reread()
			s.Play(reread, s.KillService(f))
			s.WantExtensions(0)
			s.WantUpstream(want.path, "Authorization", "Bearer dummy")
		})
	}
}
