package main

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/boltstore"
)

// BenchmarkRequest is a request of 200,000 tokens without its sockets, for a profile to look into.
func BenchmarkRequest(b *testing.B) {
	l := &lab{corpusDir: os.Getenv("IBID_CORPUS") + "/events"}
	l.readCorpus()
	l.sessions, l.results = nil, nil
	s := must(boltstore.Open(b.TempDir() + "/x.db"))
	defer s.Close()
	conn := server.New(s, server.Options{}).Conn()
	c := must(client.New(client.Options{Conn: conn, Home: b.TempDir(), Timeout: time.Minute}))
	talk := l.newConversation(0)
	step := func() {
		talk.grow()
		_, outcome := c.TransformRequest(context.Background(), client.Request{Path: "/v1/messages", Body: talk.body})
		check(outcome.Err)
	}
	for range l.resultsToFill(0) {
		step()
	}
	full := string(talk.body)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%20 == 0 {
			talk.body = append(talk.body[:0], full...)
		}
		step()
	}
}
