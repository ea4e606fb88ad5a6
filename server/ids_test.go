package server_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

const chosenID = "123456789012345"

type choosingStore struct{ store.Store }

func (choosingStore) NewID(store.Session) string { return chosenID }

func TestAStoreMayChooseTheIDs(t *testing.T) {
	c, err := client.New(client.Options{Conn: server.New(choosingStore{memstore.New()}, server.Options{}).Conn(), Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var text string
	for i := range 40 {
		text += fmt.Sprintf("shelf %d holds %d crates of spare parts\n", i, i*37)
	}
	var reply client.Reply
	for _, tool := range []string{"read", "cat"} {
		reply = c.Context("s", "").TransformToolResult(t.Context(), client.ToolResult{Tool: tool, CallID: tool, Text: text})
	}
	if len(reply.References) != 1 || reply.References[0].ID != chosenID {
		t.Errorf("got %.100q, %v", reply.Text, reply.Err)
	}
}
