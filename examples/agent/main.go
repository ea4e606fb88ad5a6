// Command agent shows the Go client at work: it reads a file twice, as an agent's
// tool would, and then expands the marker. It needs ibid on the PATH.
//
//	go run ./examples/agent FILE
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ibid/ibid/client"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: agent FILE")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	c, err := client.New(client.Options{Timeout: 30 * time.Second})
	if err != nil {
		return err
	}
	defer c.Close()

	agent := c.Context(rand.Text(), client.MainContext)
	var reply client.Reply
	for range 2 {
		// An agent would deliver reply.Text whatever reply.Err says.
		reply = agent.TransformToolResult(ctx, client.ToolResult{Tool: "read", Text: string(text)})
		if reply.Err != nil {
			return reply.Err
		}
	}
	fmt.Printf("The second read costs %d tokens, not %d:\n%s\n", reply.TokensOut, reply.TokensIn, reply.Text)
	for _, reference := range reply.References {
		expansion, err := c.Expand(ctx, reference.ID, client.Selection{})
		if err != nil {
			return err
		}
		fmt.Printf("Marker %s stands for:\n%s\n", reference.ID, expansion.Text)
	}
	return nil
}
