package client_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

// listing is forty lines that occur under no other name.
func listing(name string) string {
	var text strings.Builder
	for i := range 40 {
		fmt.Fprintf(&text, "shelf %d of depot %s holds %d crates of spare parts\n", i, name, i*37%101)
	}
	return text.String()
}

func readOf(id, text string) client.ToolResult {
	return client.ToolResult{Tool: "read", CallID: id, Arguments: fmt.Appendf(nil, `{"path":"%s.txt"}`, id), Text: text}
}

// link is a connection to a real server, with faults that a test can switch on.
type link struct {
	grpc.ClientConnInterface
	down bool
	// afterNextCall runs once the server has answered, and may lose the answer.
	afterNextCall func() error
}

func newLink() *link {
	return &link{ClientConnInterface: server.New(memstore.New(), server.Options{}).Conn()}
}

func (l *link) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if l.down {
		return status.Error(codes.Unavailable, "down")
	}
	err := l.ClientConnInterface.Invoke(ctx, method, request, reply, options...)
	if after := l.afterNextCall; after != nil && err == nil {
		l.afterNextCall = nil
		return after()
	}
	return err
}

func newClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	c, err := client.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func newReader(t *testing.T, options client.Options) *client.Context {
	return newClient(t, options).Context("s", client.MainContext)
}

func wantFolded(t *testing.T, reader *client.Context, result client.ToolResult) client.Reply {
	t.Helper()
	reply := reader.TransformToolResult(t.Context(), result)
	if reply.Err != nil || len(reply.References) != 1 || reply.TokensOut >= reply.TokensIn {
		t.Fatalf("%s: want one marker, got %.80q (%s), %v", result.CallID, reply.Text, reply.PassReason, reply.Err)
	}
	return reply
}

func wantWhole(t *testing.T, reader *client.Context, result client.ToolResult) client.Reply {
	t.Helper()
	reply := reader.TransformToolResult(t.Context(), result)
	if reply.Err != nil || reply.Text != result.Text {
		t.Fatalf("%s: want the whole text, got %.200q, %v", result.CallID, reply.Text, reply.Err)
	}
	return reply
}

func wantFailedOpen(t *testing.T, reader *client.Context, result client.ToolResult) error {
	t.Helper()
	reply := reader.TransformToolResult(t.Context(), result)
	if reply.Err == nil || reply.Text != result.Text || len(reply.References) > 0 {
		t.Fatalf("%s: want the whole text and an error, got %.200q, %v", result.CallID, reply.Text, reply.Err)
	}
	return reply.Err
}
