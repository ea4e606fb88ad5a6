//go:build faults

package faulttest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/missed"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

func TestTwentyHooksStartOneService(t *testing.T) {
	r := newRig(t)
	var hooks sync.WaitGroup
	for i := range 20 {
		hooks.Go(func() {
			payload, _ := json.Marshal(map[string]any{
				"hook_event_name": "PostToolUse", "session_id": fmt.Sprint("s", i), "tool_use_id": "t1", "tool_name": "Bash",
				"tool_input": map[string]any{"command": "make"}, "tool_response": map[string]any{"stdout": file(i, 30) + "again\n" + file(i, 30), "stderr": ""},
			})
			hook := r.command("hook", "claude-code")
			hook.Stdin = strings.NewReader(string(payload))
			if out, err := hook.Output(); err != nil || !strings.Contains(string(out), "[ibid ") {
				t.Errorf("hook %d: %v: %.200s", i, err, out)
			}
		})
	}
	hooks.Wait()
	log, _ := os.ReadFile(r.home.Log())
	if started := strings.Count(string(log), `"msg":"serving"`); started != 1 || len(missed.Read(r.home)) > 0 {
		t.Errorf("%d services, and missed calls %v", started, missed.Read(r.home))
	}
}

func TestAStaleSocket(t *testing.T) {
	r := newRig(t)
	a := r.withMarkers(r.client(client.Options{}), 1)
	r.must("stop")
	r.serve(r.command("serve"))()
	if _, err := os.Stat(r.home.Path("ibid.sock")); err != nil {
		t.Fatal(err)
	}
	a.wantFolded(file(0, 60))
}

func TestALongHome(t *testing.T) {
	r := rig{t, home.Dir(filepath.Join(t.TempDir(), strings.Repeat("a long name #%?é/", 15)))}
	t.Cleanup(func() { r.must("stop") })
	c := r.client(client.Options{})
	if r.withMarkers(c, 1).expandAll(c) > 0 {
		t.Error("a marker does not expand")
	}
	conn, err := net.Dial("unix", strings.TrimSpace(r.must("start")))
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func TestAServiceMakesWayWhenItsProgramIsUpgraded(t *testing.T) {
	r := newRig(t)
	program, _ := os.ReadFile(testbinary.Path(t))
	installed := filepath.Join(t.TempDir(), "ibid")
	install := func() {
		if os.WriteFile(installed+".new", program, 0o700) != nil || os.Rename(installed+".new", installed) != nil {
			t.Fatal("cannot install")
		}
	}
	install()
	old := r.command("start")
	old.Path = installed
	if err := old.Run(); err != nil {
		t.Fatal(err)
	}
	a := r.withMarkers(r.client(client.Options{}), 1)
	install()
	r.until("the old service has gone", func() bool { return !r.answers() })
	a.wantFolded(file(0, 60))
}

// older stands in for a release that has only Stop.
type older struct {
	ibidv1.UnimplementedIbidServiceServer
	server *grpc.Server
}

func (o older) Stop(context.Context, *ibidv1.StopRequest) (*ibidv1.StopResponse, error) {
	go o.server.GracefulStop()
	return &ibidv1.StopResponse{}, nil
}

func TestAServiceThatLacksAMethodIsReplaced(t *testing.T) {
	r := newRig(t)
	listener, err := net.Listen("unix", r.home.Path("ibid.sock"))
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	ibidv1.RegisterIbidServiceServer(server, older{server: server})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	r.withMarkers(r.client(client.Options{}), 1)
}

// gate passes the service's answers on only while it is open.
type gate struct {
	io.Writer
	shut *atomic.Bool
}

func (g gate) Write(p []byte) (int, error) {
	for g.shut.Load() {
		time.Sleep(time.Millisecond)
	}
	return g.Writer.Write(p)
}

func TestAReplyThatCameTooLateIsNotCountedAsDelivered(t *testing.T) {
	r, front := newRig(t), rig{t, home.Dir(t.TempDir())}
	r.must("start")
	socket, _ := front.home.Socket()
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var shut atomic.Bool
	go func() {
		for in, err := listener.Accept(); err == nil; in, err = listener.Accept() {
			out, _ := net.Dial("unix", r.home.Path("ibid.sock"))
			go func() { _, _ = io.Copy(out, in); out.Close() }()
			go func() { _, _ = io.Copy(gate{in, &shut}, out) }()
		}
	}()
	direct, a := r.client(client.Options{}), front.agent(front.client(client.Options{NoAutoStart: true, Timeout: 3 * time.Second}), "s")
	first := a.read(file(0, 60))
	shut.Store(true)
	late := a.read(file(0, 60))
	shut.Store(false)
	if status, _ := direct.Status(t.Context()); late.Err == nil || status.GetMarkers() != 1 {
		t.Fatalf("the service must have folded it, unheard: %v, %v", late.Err, status)
	}
	next := a.read(file(0, 60))
	if !strings.Contains(next.Text, "ibid_expand") {
		t.Errorf("the first marker that the model gets does not say what markers are: %s", next.Text)
	}
	if got, least := next.Budget.Fill, int64(2*first.TokensIn); got < least {
		t.Errorf("the context holds %d tokens, and was sent %d", got, least)
	}
}
