package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/testing/tokentest"
	"github.com/ibid/ibid/tokens"
)

func counting(l *lab) []row {
	fast, plain := must(tokens.Load(tokens.Default)), must(tokentest.Load(tokens.Default))
	var ours, theirs time.Duration
	different := 0
	for _, text := range l.results {
		var a, b int
		ours += timed(func() { a = fast.Count(text) })
		theirs += timed(func() { b = plain(text) })
		if a != b {
			different++
		}
	}
	short, long := strings.Repeat("a", 100<<10), strings.Repeat("a", 1000<<10)
	runs := medians(9, func(int) { fast.Count(long) }, func(int) { fast.Count(short) })
	s := l.newService(false)
	defer s.stop()
	replayed := medians(3, func(int) { check(s.command("bench", "--profile", "exact", "--json", l.corpusDir).Run()) })
	speedup := float64(theirs) / float64(ours)
	return []row{
		{
			what: "Counting the corpus", figure: span(ours), baseline: span(theirs) + ", tiktoken-go",
			outcome: fmt.Sprintf("%.0fx faster, %d counts differ", speedup, different),
			target:  "≥ 10x, none", holds: speedup >= 10 && different == 0,
		},
		atMost("Counting 1 MB of one character", runs[0], runs[1], "100 KB of it", 15),
		atMost("`ibid bench --profile exact`", replayed[0], theirs, "tiktoken-go counting it", 1.0/3),
	}
}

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
		atMost("A 4 KB result over gRPC, durable", calls[0], calls[1]+calls[2], "an empty call and a one-key commit", 2),
		atMost("`ibid hook claude-code`", hooks[0], hooks[1]+hooks[2], "`ibid --version` and that call", 1.5),
	}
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
	slices.Sort(times[0])
	slices.Sort(times[1])
	return []row{atMost("The same with 5,000 results of history", times[0][rounds/2], times[1][rounds/2], "with 50", 1.3)}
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
