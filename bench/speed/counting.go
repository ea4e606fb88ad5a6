package main

import (
	"fmt"
	"strings"
	"time"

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
	s := l.newService(false)
	defer s.stop()
	replayed := medians(3, func(int) { check(s.command("bench", "--profile", "exact", "--json", l.corpusDir).Run()) })[0]
	speedup, replaySpeedup := float64(theirs)/float64(ours), float64(theirs)/float64(replayed)
	return []row{
		{
			what: "Counting the corpus", figure: span(ours), baseline: span(theirs) + ", tiktoken-go",
			outcome: fmt.Sprintf("%.0fx faster, %d counts differ", speedup, different),
			target:  "≥ 10x, none", holds: speedup >= 10 && different == 0,
		},
		{
			what: "`ibid bench --profile exact`", figure: span(replayed), baseline: span(theirs) + ", tiktoken-go counting it",
			outcome: fmt.Sprintf("%.1fx faster", replaySpeedup), target: "≥ 10x", holds: replaySpeedup >= 10,
		},
	}
}

func oneCharacter(*lab) []row {
	counter := must(tokens.Load(tokens.Default))
	short, long := strings.Repeat("a", 100<<10), strings.Repeat("a", 1000<<10)
	runs := medians(9, func(int) { counter.Count(long) }, func(int) { counter.Count(short) })
	return []row{atMost("Counting 1 MB of one character", runs[0], runs[1], "100 KB of it", 12)}
}
