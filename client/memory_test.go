package client_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ibid/ibid/client"
)

func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTheServiceKeepsNoCopyOfEachRequest(t *testing.T) {
	const requests = 60
	c := newClient(t, client.Options{Conn: newLink()})
	prompt := strings.Repeat(listing("north"), 200)
	talk := client.Conversation{Messages: []client.Message{{Kind: client.KindUserMessage, Blocks: []string{prompt}}}}
	var before int
	for i := range requests + 1 {
		id := fmt.Sprint("c", i)
		talk.Messages = append(talk.Messages,
			client.Message{Kind: client.KindToolInput, CallID: id, Tool: "read", Arguments: []byte("{}")},
			client.Message{CallID: id, Blocks: []string{listing(id)}})
		if _, outcome := c.TransformConversation(t.Context(), talk); outcome.Err != nil {
			t.Fatal(outcome.Err)
		}
		if i == 0 {
			before = liveBytes()
		}
	}
	if grown := liveBytes() - before; grown > requests*len(prompt)/2 {
		t.Errorf("%d requests of %d bytes left %d bytes in memory", requests, len(prompt), grown)
	}
	runtime.KeepAlive(c)
}
