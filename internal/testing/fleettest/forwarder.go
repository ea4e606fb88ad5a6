package fleettest

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Forwarder is one address in front of several nodes. Like a name in DNS, it leaves
// open connections where they are when it is pointed elsewhere.
type Forwarder struct {
	Addr   string
	target atomic.Pointer[Node]
	// A connection carries bytes only in the era in which it was opened.
	era atomic.Int64
}

// StartForwarder listens on loopback until the test ends.
func StartForwarder(t testing.TB, target *Node) *Forwarder {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:"+FreePort(t))
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	f := &Forwarder{Addr: listener.Addr().String()}
	f.PointAt(target)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go f.forward(t.Context(), conn)
		}
	}()
	return f
}

// PointAt sends new connections to a node.
func (f *Forwarder) PointAt(target *Node) { f.target.Store(target) }

// Silence makes the open connections lose all that is sent, without closing them.
func (f *Forwarder) Silence() { f.era.Add(1) }

func (f *Forwarder) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", f.target.Load().Addr)
	if err != nil {
		return
	}
	requests := eraWriter{server, f, f.era.Load()}
	go func() {
		_, _ = io.Copy(requests, client) // either side may hang up
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

type eraWriter struct {
	to        io.Writer
	forwarder *Forwarder
	era       int64
}

func (w eraWriter) Write(data []byte) (int, error) {
	if w.era != w.forwarder.era.Load() {
		return len(data), nil
	}
	return w.to.Write(data)
}
