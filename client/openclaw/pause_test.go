//go:build hosts

package openclaw_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/local/daemon"
	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/server"
)

// paused is a conversation that has more to check after the pause.
type paused struct {
	name  string
	scene *hosttest.Scene
	goOn  func()
}

// acrossPause begins some conversations, and goes on with them three hours later
// in a new gateway. The gateway's clock stays ahead, so this comes last.
func acrossPause(t *testing.T, g *gateway) {
	var conversations []paused
	for _, r := range routes {
		conversations = append(conversations, memorySearch(t, g, r))
	}
	// A scene audits every request since it began, and must not meet a marker first as an orphan.
	conversations = append(conversations, pruned(t, g))
	g.stop()
	g.ahead = 3 * time.Hour
	serveAhead(t, g)
	g.start(t)
	for _, c := range conversations {
		t.Run(c.name, func(t *testing.T) {
			defer func(outer *testing.T) { c.scene.T = outer }(c.scene.T)
			c.scene.T = t
			c.goOn()
		})
	}
}

// serveAhead replaces the service with one on the same store whose clock is the gateway's.
func serveAhead(t *testing.T, g *gateway) {
	g.Ibid(t, "stop")
	kept, err := daemon.OpenStore(g.IbidHome)
	must(t, err)
	listen := func(socket string, err error) net.Listener {
		must(t, err)
		listener, err := net.Listen("unix", socket)
		must(t, err)
		return listener
	}
	listeners := server.Listeners{GRPC: listen(g.IbidHome.Socket()), HTTP: listen(g.IbidHome.HTTPSocket())}
	service := server.New(kept, server.Options{Now: func() time.Time { return time.Now().Add(g.ahead) }})
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- service.Serve(ctx, listeners) }()
	t.Cleanup(func() {
		cancel()
		must(t, <-served)
		must(t, kept.Close())
	})
}

// pruned fills a third of a window. After the pause the host trims the old results
// in the request alone, which no hook shows, and leaves a marker without its source.
func pruned(t *testing.T, g *gateway) paused {
	s := g.scene(t, anthropicModel)
	first := s.File("0.txt", 450)
	steps := []hosttest.Step{hosttest.Do(s.Cat(first, 0))}
	for i := 1; i < 5; i++ {
		steps = append(steps, hosttest.Do(s.Cat(s.File(fmt.Sprint(i, ".txt"), 450), 0)))
	}
	middle, middleCall := part(s, first, 100, 60)
	other, otherCall := part(s, first, 200, 60)
	s.Turn(append(steps, hosttest.Do(middleCall))...)
	s.WantFolded(middleCall, middle)

	return paused{"an orphan of pruning", s, func() {
		again, expanded := new(s.Shell("true; "+otherCall.Args["command"].(string))), new(s.Expand(markerID(s, middleCall)))
		s.Turn(hosttest.Do(otherCall), hosttest.Do(again), hosttest.Do(expanded))
		s.WantWhole(otherCall, other)
		s.WantFolded(again, other)
		s.WantGone(expanded, middle)
		s.WantWhole(expanded, middle)
		last := s.Requests()[len(s.Requests())-1]
		if !last.Has("[ibid " + markerID(s, middleCall)) {
			s.T.Error("the marker went with its source, so it was no orphan")
		}
	}}
}
