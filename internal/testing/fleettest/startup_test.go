//go:build fleet

package fleettest

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
)

func TestAServiceStartsBeforeItsStore(t *testing.T) {
	t.Parallel()
	node := StartNode(t)
	node.Kill()
	s := newMachine(t, node.URL()).start()
	s.awaitStatus("/livez", http.StatusOK)
	if code, _ := s.get("/readyz"); code != http.StatusServiceUnavailable {
		t.Errorf("with no store, /readyz says %d", code)
	}
	if _, metrics := s.get("/metrics"); !strings.Contains(metrics, "\nibid_ready 0\n") {
		t.Errorf("with no store, the metrics are:\n%s", metrics)
	}
	c := connect(t, s)
	reply := c.Context("early", "").TransformToolResult(t.Context(), client.ToolResult{Text: "text"})
	if !errors.Is(reply.Err, client.ErrUnavailable) || reply.Text != "text" {
		t.Errorf("with no store, a result gave %+v", reply)
	}

	node.Restart(t)
	s.awaitReadiness(http.StatusOK)
	a := newAgent(c, "late")
	Must(t, a.playAll(t.Context(), slices.Collect(generate(1, 6))))
	wantExpansions(t, connect(t, newMachine(t, node.URL()).serve()), a.references())

	node.Kill()
	s.awaitReadiness(http.StatusServiceUnavailable)
	s.awaitStatus("/livez", http.StatusOK)
}

func TestAServiceThatWaitsForItsStoreCanBeStopped(t *testing.T) {
	t.Parallel()
	node := StartNode(t)
	node.Kill()
	s := newMachine(t, node.URL()).start()
	s.Await(t, func() error {
		if log := s.Log(); !strings.Contains(log, "waiting for the store") || !strings.Contains(log, `"serving"`) {
			return errors.New("the log does not say what it waits for")
		}
		return nil
	})
	s.run("stop")
	<-s.ended
	if !s.Process.command.ProcessState.Success() {
		t.Error(s.Log())
	}
}

func TestAStoreThatIsUpAndWrongEndsTheService(t *testing.T) {
	t.Parallel()
	evicting, locked := StartNode(t, "--maxmemory-policy", "allkeys-lru"), StartNode(t, "--requirepass", "secret")
	for url, cause := range map[string]string{evicting.URL(): "allkeys-lru", locked.URL(): "NOAUTH", evicting.URL() + "?what=1": "URL"} {
		s := newMachine(t, url).start()
		<-s.ended
		if s.Process.command.ProcessState.Success() || !strings.Contains(s.Log(), cause) {
			t.Errorf("want %q in: %s", cause, s.Log())
		}
	}
}
