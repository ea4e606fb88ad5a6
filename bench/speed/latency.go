package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/config"
)

func oneCall(l *lab) []row {
	s := l.newService(false)
	defer s.stop()
	db := must(bolt.Open(s.home.Path("baseline.db"), 0o600, nil))
	defer db.Close()
	s.send("warm", l.result(0))
	// Sessions of 50 results, a usual length.
	send := func(i int) { s.send(fmt.Sprint("s", i/50), l.result(i)) }
	calls := medians(1000, send,
		func(int) { must(s.CountTokens(context.Background(), "")) },
		func(i int) {
			check(db.Update(func(tx *bolt.Tx) error {
				return must(tx.CreateBucketIfNotExists([]byte("b"))).Put(fmt.Appendf(nil, "%08d", i), []byte("value"))
			}))
		})
	hooks := medians(200,
		func(i int) {
			hook := s.command("hook", "claude-code")
			hook.Stdin = strings.NewReader(string(must(json.Marshal(map[string]any{
				"hook_event_name": "PostToolUse",
				"session_id":      fmt.Sprint("h", i/50),
				"tool_use_id":     fmt.Sprint("t", i),
				"tool_name":       "Bash",
				"tool_input":      map[string]any{"command": fmt.Sprint("cat f", i)},
				"tool_response":   map[string]any{"stdout": l.result(1000 + i).Text},
			}))))
			check(hook.Run())
		},
		func(int) { check(s.command("--version").Run()) },
		func(i int) { send(2000 + i) })
	return []row{
		atMost("A 4 KB result over gRPC, durable", calls[0], calls[1]+calls[2], "an empty call and a one-key commit", 1.7),
		atMost("`ibid hook claude-code`", hooks[0], hooks[1]+hooks[2], "`ibid --version` and that call", 1.5),
	}
}

// startUp gives the hook an event that needs no call.
func startUp(l *lab) []row {
	s := l.newService(false)
	defer s.stop()
	bare := l.build("bench/speed/bareclient")
	times := medians(300,
		func(int) {
			hook := s.command("hook", "claude-code")
			hook.Stdin = strings.NewReader(`{"hook_event_name":"Notification","session_id":"s"}`)
			check(hook.Run())
		},
		func(int) { check(exec.Command(bare).Run()) })
	return []row{atMost("Start-up of `ibid hook`", times[0], times[1], "a program with only the gRPC client", 1.5)}
}

// uncached has more contexts take turns than the cache holds, so that each is gone by its next turn.
// Another, as long as they are, is called often enough to stay.
func uncached(l *lab) []row {
	const history, turns = 45, 10
	contexts := int(config.Default().Serve.CachedContexts) * 9 / 8
	s := l.newService(false)
	defer s.stop()
	next := contexts * (history + turns)
	send := func(session string) {
		s.send(session, l.result(next))
		next++
	}
	// Each context reads on in its own part of the corpus, as a session does.
	takeTurn := func(i int) {
		context, turn := i%contexts, i/contexts
		s.send(fmt.Sprint("s", context), l.result(context*(history+turns)+turn))
	}
	for i := range history * contexts {
		takeTurn(i)
	}
	var gone, cached []time.Duration
	for i := range 40 {
		session := fmt.Sprint("cached", i)
		for range history {
			send(session)
		}
		for turn := range turns {
			gone = append(gone, timed(func() { takeTurn(history*contexts + i*turns + turn) }))
			cached = append(cached, timed(func() { send(session) }))
		}
	}
	return []row{atMost("A call with more contexts than the cache holds", median(gone), median(cached), "a cached one", 4)}
}

func longHistory(l *lab) []row {
	s := l.newService(false)
	defer s.stop()
	const rounds, each = 400, 10
	for i := range 5000 {
		s.send("long", l.result(rounds+i))
	}
	for session := range rounds / each {
		for i := range 50 - each/2 {
			s.send(fmt.Sprint("short", session), l.result(rounds+session*50+i))
		}
	}
	// Both get the same results, which are new to the store for each in turn.
	times := [2][]time.Duration{}
	for i := range rounds {
		for _, which := range []int{i % 2, 1 - i%2} {
			session := []string{"long", fmt.Sprint("short", i/each)}[which]
			times[which] = append(times[which], timed(func() { s.send(session, l.result(i)) }))
		}
	}
	long, short := median(times[0]), median(times[1])
	return []row{atMost("A 4 KB result with 5,000 results of history", long, short, "with 50", 1.3)}
}

func coldStart(l *lab) []row {
	var first, second []time.Duration
	for i := range 9 {
		s := l.newService(false)
		first = append(first, timed(func() { s.send("first", l.result(i)) }))
		options := client.Options{Home: string(s.home), Binary: l.binary, Remote: client.Remote{Address: client.Local}}
		other := service{must(client.New(options)), l, s.home}
		second = append(second, timed(func() { other.send("second", l.result(i+1)) }))
		other.Close()
		s.stop()
	}
	return []row{
		atMost("The first call, slowest of 9", slices.Max(first), client.DefaultTimeout, "the plugins' deadline", 1),
		atMost("A second session's first call, slowest of 9", slices.Max(second),
			slices.Min(first), "the quickest start", 0.5),
	}
}
