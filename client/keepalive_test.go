package client_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/testshared"
)

// muted drops what is written to it once it is silent.
type muted struct {
	io.Writer
	silent *atomic.Bool
}

func (m muted) Write(p []byte) (int, error) {
	if m.silent.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

// relay passes connections on to address. The first can be silenced without being closed.
func relay(t *testing.T, address string) (front string, silent *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	first := new(atomic.Bool)
	go func() {
		for silent := first; ; silent = new(atomic.Bool) {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			out, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() {
				defer out.Close()
				_, _ = io.Copy(muted{out, silent}, in)
			}()
			go func() { _, _ = io.Copy(muted{in, silent}, out) }()
		}
	}()
	return listener.Addr().String(), first
}

// It takes 15 seconds, since gRPC allows no ping within 10 of the last.
func TestItLeavesAConnectionThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	shared := testshared.Start(t)
	front, silent := relay(t, strings.TrimPrefix(shared.Address, "https://"))
	c := newClient(t, client.Options{
		Home:   t.TempDir(),
		Remote: client.Remote{Address: "https://" + front, Token: shared.Token, CAFile: shared.CA},
	})
	if _, err := c.Status(t.Context()); err != nil {
		t.Fatal(err)
	}
	silent.Store(true)
	// Short calls with pauses between them, as an agent makes.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := c.Status(ctx)
		cancel()
		if err == nil {
			return
		}
	}
	t.Error("it still uses the silent connection")
}
