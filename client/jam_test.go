package client_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/client"
)

// narrow is a connection on which every request over 200 KB times out.
type narrow struct{ *link }

func (n narrow) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if proto.Size(request.(proto.Message)) > 200_000 {
		return timedOut()
	}
	return n.link.Invoke(ctx, method, request, reply, options...)
}

func TestAnOversizedTextDoesNotJamItsContext(t *testing.T) {
	huge, large := strings.Repeat("many words ", 200_000), strings.Repeat("many words ", 30_000)
	for name, c := range map[string]struct {
		bring func(*client.Context)
		// misses is how many later calls it may cost.
		misses int
	}{
		"a huge result":  {func(r *client.Context) { r.TransformToolResult(t.Context(), readOf("x", huge)) }, 0},
		"a large result": {func(r *client.Context) { r.TransformToolResult(t.Context(), readOf("x", large)) }, 1},
		"huge arguments": {func(r *client.Context) {
			r.TransformToolResult(t.Context(), client.ToolResult{Tool: "write", Arguments: []byte(huge), Text: "ok"})
		}, 0},
		"a message": {func(r *client.Context) { r.Saw(client.Item{Kind: client.KindUserMessage, Text: huge}) }, 1},
		"many messages": {func(r *client.Context) {
			for range 200 {
				r.Saw(client.Item{Kind: client.KindUserMessage, Text: stock})
			}
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			reader := newReader(t, client.Options{Conn: narrow{newLink()}})
			wantWhole(t, reader, readOf("old", listing("south")))
			c.bring(reader)
			for range c.misses {
				reader.TransformToolResult(t.Context(), readOf("missed", "short"))
			}
			// What the service was not told of may have pushed this out of reach.
			wantWhole(t, reader, readOf("a", listing("south")))
			wantFolded(t, reader, readOf("b", listing("south")))
		})
	}
}

func TestAnOversizedHistoryDoesNotJamHolds(t *testing.T) {
	history := []client.Item{{CallID: "huge", Text: strings.Repeat("many words ", 200_000)}}
	for i := range 150 {
		// Each has a tool of its own, or no marker could say which of so many alike it means.
		depot := fmt.Sprint("d", i)
		history = append(history, client.Item{CallID: fmt.Sprint(i), Tool: "list_" + depot, Text: listing(depot)})
	}
	reader := newReader(t, client.Options{Conn: narrow{newLink()}, ManualConfirm: true})
	if _, err := reader.Holds(t.Context(), history); err == nil {
		t.Fatal("the history got through")
	}
	for range 3 {
		if _, err := reader.Holds(t.Context(), history); err != nil {
			t.Fatal(err)
		}
	}
	reply := wantFolded(t, reader, readOf("a", listing("d0")))
	history[1] = client.Item{CallID: "a", Text: reply.Text}
	if holding, err := reader.Holds(t.Context(), history); len(holding.Orphans) != 1 {
		t.Errorf("got %d orphans, %v", len(holding.Orphans), err)
	}
}
