package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

func ExampleContext_TransformToolResult() {
	// Leave Conn out to use the user's own service, which is started on demand.
	c, err := client.New(client.Options{Conn: server.New(memstore.New(), server.Options{}).Conn(), Timeout: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	ctx, conversation := context.Background(), c.Context("session-1", client.MainContext)

	var file string
	for shelf := 1; shelf <= 40; shelf++ {
		file += fmt.Sprintf("Shelf %d holds %d crates of spare parts.\n", shelf, 3*shelf)
	}
	var reply client.Reply
	for _, id := range []string{"call-1", "call-2"} {
		reply = conversation.TransformToolResult(ctx, client.ToolResult{
			Tool: "read", CallID: id, Arguments: []byte(`{"path":"stock.txt"}`), Text: file,
		})
		// reply.Text goes to the model, even if reply.Err is set.
		fmt.Printf("%s: markers: %d, fewer tokens: %t\n", id, len(reply.References), reply.TokensOut < reply.TokensIn)
	}

	// The model can ask for a marker's text by its id.
	expansion, err := c.Expand(ctx, reply.References[0].ID, client.Selection{FromLine: 2, ToLine: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(expansion.Text)
	// Output:
	// call-1: markers: 0, fewer tokens: false
	// call-2: markers: 1, fewer tokens: true
	// Shelf 2 holds 6 crates of spare parts.
	// Shelf 3 holds 9 crates of spare parts.
}
