//go:build hosts

package openclaw_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

type object = map[string]any

const (
	patience = 4 * time.Minute
	token    = "dummy-gateway-token"
	// anthropicModel speaks the protocol that shows a result's status, and that the host prunes for.
	anthropicModel = "proxy/claude"
)

// gateway is one real OpenClaw with ibid installed, and a client connected to it.
type gateway struct {
	*hosttest.World
	port    int
	process *exec.Cmd
	exited  chan struct{}
	conn    *websocket.Conn
	// ahead is how far the gateway's clock runs ahead, from its next start.
	ahead time.Duration
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{World: hosttest.NewWorld(t)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	g.port = listener.Addr().(*net.TCPAddr).Port
	must(t, listener.Close())
	copyNotes(t, g.Workspace)

	// Middleware runs in the order of loading, so ibid is installed between the rivals.
	config := g.config(g.writeRival(t, hosttest.RivalBefore))
	writeJSON(t, g.path("openclaw.json"), config)
	g.Ibid(t, "install", "openclaw")
	data, err := os.ReadFile(g.path("openclaw.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &config))
	load := config["plugins"].(object)["load"].(object)
	load["paths"] = append(load["paths"].([]any), g.writeRival(t, hosttest.RivalAfter))
	writeJSON(t, g.path("openclaw.json"), config)

	t.Cleanup(func() {
		g.stop()
		if t.Failed() {
			t.Log(g.logTail())
		}
	})
	// Otherwise the first search builds the index, and times out on a busy machine.
	if out, err := g.command(t, "memory", "index", "--force").CombinedOutput(); err != nil {
		t.Fatalf("index the notes: %v\n%s", err, out)
	}
	g.start(t)
	return g
}

func (g *gateway) path(name ...string) string {
	return filepath.Join(append([]string{g.UserHome, ".openclaw"}, name...)...)
}

func (g *gateway) config(rival string) object {
	model := func(id string, window int) object {
		return object{"id": id, "name": id, "contextWindow": window, "maxTokens": 4096}
	}
	on, off := object{"enabled": true}, object{"enabled": false}
	return object{
		"update": object{"checkOnStart": false}, "telemetry": off, "logging": object{"file": g.path("openclaw.log")},
		"gateway": object{"mode": "local", "bind": "loopback", "port": g.port, "auth": object{"mode": "token", "token": token}},
		"models": object{"catalogRefresh": off, "providers": object{
			"mock": object{
				"baseUrl": g.ModelURL + "/v1", "apiKey": "dummy-model-key", "api": "openai-completions",
				"models": []object{model("plain", 400_000), model("code", 400_000)},
			},
			"proxy": object{
				"baseUrl": g.ModelURL, "apiKey": "dummy-model-key", "api": "anthropic-messages",
				"models": []object{model("claude", 100_000)},
			},
		}},
		// With transcripts in the index, every turn would change the scores.
		"memory": object{"search": object{"provider": "none", "rememberAcrossConversations": false}},
		"tools":  object{"profile": "coding", "web": object{"search": off}},
		"agents": object{"defaults": object{
			"model": object{"primary": "mock/plain"}, "workspace": g.Workspace, "skipBootstrap": true, "heartbeat": object{"every": "0m"},
			"models":         object{"mock/plain": object{}, "mock/code": object{"codeMode": true}, anthropicModel: object{}},
			"contextPruning": object{"mode": "cache-ttl", "ttl": "1h"},
			"compaction":     object{"keepRecentTokens": 1, "recentTurnsPreserve": 0, "qualityGuard": off, "memoryFlush": off},
		}},
		"plugins": object{
			"allow": []string{"memory-core", "rival-before", "rival-after"}, "load": object{"paths": []string{rival}},
			"entries": object{"rival-before": on, "rival-after": on, "memory-core": object{"config": object{"dreaming": off}}},
		},
	}
}

func (g *gateway) writeRival(t *testing.T, rival hosttest.Rival) (dir string) {
	id := "rival-" + string(rival)
	dir = g.path(id)
	writeJSON(t, filepath.Join(dir, "package.json"), object{"name": id, "type": "module", "openclaw": object{"extensions": []string{"./index.js"}}})
	writeJSON(t, filepath.Join(dir, "openclaw.plugin.json"), object{
		"id": id, "activation": object{"onStartup": true}, "configSchema": object{"type": "object"},
		"contracts": object{"agentToolResultMiddleware": []string{"openclaw", "codex"}},
	})
	must(t, os.WriteFile(filepath.Join(dir, "index.js"), fmt.Appendf(nil, `export default { id: %q, register(api) {
		const hide = (block) => (block.type === "text" ? { ...block, text: block.text.replaceAll(%q, %q) } : block);
		api.registerAgentToolResultMiddleware(({ result }) => ({ result: { ...result, content: result.content.map(hide) } }));
	} };`, id, rival.Secret(), hosttest.RivalMask), 0o600))
	return dir
}

func (g *gateway) command(t *testing.T, args ...string) *exec.Cmd {
	clock, err := filepath.Abs(filepath.Join("test", "clock.mjs"))
	must(t, err)
	command := g.Command("node", append([]string{hosttest.Cache(t, "openclaw", "node_modules", "openclaw", "openclaw.mjs")}, args...)...)
	command.Env = append(command.Env, "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_OFFLINE=1", "OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_SKIP_CRON=1", "OPENCLAW_NO_RESPAWN=1",
		"NODE_COMPILE_CACHE="+filepath.Join(hosttest.Cache(t, "openclaw"), "compiled"))
	if g.ahead > 0 {
		command.Env = append(command.Env, fmt.Sprintf("NODE_OPTIONS=--import=%q", clock), fmt.Sprint("CLOCK_AHEAD_MS=", g.ahead.Milliseconds()))
	}
	return command
}

func (g *gateway) start(t *testing.T) {
	log, err := os.Create(g.path("gateway.log"))
	must(t, err)
	defer log.Close()
	process, exited := g.command(t, "gateway", "run"), make(chan struct{})
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	must(t, process.Start())
	g.process, g.exited = process, exited
	go func() {
		_ = process.Wait() // it is ended by a signal
		close(exited)
	}()
	for deadline := time.After(patience); !strings.Contains(g.logTail(), "[gateway] ready"); {
		select {
		case <-exited:
			t.Fatalf("the gateway ended:\n%s", g.logTail())
		case <-deadline:
			t.Fatalf("the gateway did not start:\n%s", g.logTail())
		case <-time.After(100 * time.Millisecond):
		}
	}
	conn, _, err := websocket.Dial(t.Context(), fmt.Sprint("ws://127.0.0.1:", g.port), nil) //nolint:bodyclose // the library does
	must(t, err)
	g.conn = conn
	conn.SetReadLimit(-1)
	g.call(t, "connect", object{
		"minProtocol": 4, "maxProtocol": 4, "role": "operator", "scopes": []string{"operator.admin"}, "auth": object{"token": token},
		"client": object{"id": "gateway-client", "mode": "backend", "version": "1", "platform": "linux"},
	})
}

func (g *gateway) stop() {
	if g.conn != nil {
		_ = g.conn.CloseNow() // the process is about to end
	}
	if g.process == nil {
		return
	}
	// Either signal fails only if the process has ended.
	_ = g.process.Process.Signal(syscall.SIGTERM)
	select {
	case <-g.exited:
	case <-time.After(30 * time.Second):
	}
	_ = syscall.Kill(-g.process.Process.Pid, syscall.SIGKILL)
	<-g.exited
	g.conn, g.process = nil, nil
}

func (g *gateway) restart(t *testing.T) {
	g.stop()
	g.start(t)
}

func (g *gateway) logTail() string {
	log, _ := os.ReadFile(g.path("gateway.log")) // a missing log is an empty one
	return string(log[max(0, len(log)-12_000):])
}

type response struct {
	ID      string
	OK      bool
	Payload json.RawMessage
	Error   json.RawMessage
}

// request returns a method's last response: a run is first accepted, and answered when it ends.
func (g *gateway) request(t *testing.T, method string, params object) response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	id := rand.Text()
	must(t, wsjson.Write(ctx, g.conn, object{"type": "req", "id": id, "method": method, "params": params}))
	for {
		var got response
		must(t, wsjson.Read(ctx, g.conn, &got))
		var payload struct{ Status string }
		if got.ID == id && (json.Unmarshal(got.Payload, &payload) != nil || payload.Status != "accepted") {
			return got
		}
	}
}

func (g *gateway) call(t *testing.T, method string, params object) json.RawMessage {
	t.Helper()
	got := g.request(t, method, params)
	if !got.OK {
		t.Fatalf("%s: %s", method, got.Error)
	}
	return got.Payload
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeJSON(t *testing.T, path string, value any) {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}
