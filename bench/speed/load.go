package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/replay"
	"github.com/ibid/ibid/internal/replay/event"
)

const megabyte = 1e6

func manySessions(l *lab) []row {
	const results = 3200
	rate := func(atOnce int) (perSecond, busy float64) {
		s := l.newService(false)
		defer s.stop()
		s.send("warm", l.result(results))
		cpu := func() float64 { return s.metric("process_cpu_seconds_total") + ownCPU() }
		before := cpu()
		took := timed(func() {
			var workers sync.WaitGroup
			for worker := range atOnce {
				workers.Go(func() {
					for i := worker * results / atOnce; i < (worker+1)*results/atOnce; i++ {
						s.send(fmt.Sprint("s", i/50), l.result(i))
					}
				})
			}
			workers.Wait()
		})
		return results / took.Seconds(), (cpu() - before) / took.Seconds() / float64(runtime.NumCPU())
	}
	one, _ := rate(1)
	many, busy := rate(64)
	return []row{{
		"64 sessions at once", fmt.Sprintf("%.0f results/s", many), fmt.Sprintf("%.0f results/s, one session", one),
		fmt.Sprintf("%.1fx, cores %.0f%% busy", many/one, 100*busy), "≥ 4x, or 95% busy", many >= 4*one || busy >= 0.95,
	}}
}

// ownCPU is this process's time so far, as the callers share the cores.
func ownCPU() float64 {
	return number(`^\d+ \(.*\)(?: \S+){11} (\d+)`, must(os.ReadFile("/proc/self/stat")))/ticksPerSecond +
		number(`^\d+ \(.*\)(?: \S+){12} (\d+)`, must(os.ReadFile("/proc/self/stat")))/ticksPerSecond
}

// ticksPerSecond is fixed by Linux's interface.
const ticksPerSecond = 100

// largeResults sends all of the same 10 MB at each size, so that each size meets
// the same kinds of text, and gives the mean for one result.
func largeResults(l *lab) (rows []row) {
	const total = 10_000_000
	var lastTook time.Duration
	var lastAllocated float64
	for size := total / 100; size <= total; size *= 10 {
		took, allocated := time.Hour, 0.0
		for range 3 {
			s := l.newService(false)
			s.send("warm", l.result(total/resultBytes+1))
			before := s.metric("go_memstats_alloc_bytes_total")
			took = min(took, timed(func() {
				for start := 0; start < total; start += size {
					s.send(fmt.Sprint("s", start), client.ToolResult{Tool: "read", Text: l.text[start : start+size]})
				}
			})/time.Duration(total/size))
			allocated = (s.metric("go_memstats_alloc_bytes_total") - before) / float64(total/size)
			s.stop()
		}
		if lastTook > 0 {
			slower, larger := float64(took)/float64(lastTook), allocated/lastAllocated
			rows = append(rows, row{
				what:     fmt.Sprintf("A result of %d MB", size/megabyte),
				figure:   fmt.Sprintf("%s, %.0f MB allocated", span(took), allocated/megabyte),
				baseline: fmt.Sprintf("%s, %.1f MB, a tenth of it", span(lastTook), lastAllocated/megabyte),
				outcome:  fmt.Sprintf("%.1fx, %.1fx", slower, larger), target: "≤ 12x each", holds: max(slower, larger) <= 12,
			})
		}
		lastTook, lastAllocated = took, allocated
	}
	return rows
}

func memory(l *lab) []row {
	const stored, active, storedEvents, limit = 1000, 50, 30, 150
	s := l.newService(true)
	defer s.stop()
	player := replay.New(s.Client, "")
	for i := range stored - active {
		events := l.sessions[i%len(l.sessions)]
		for _, e := range events[:min(len(events), storedEvents)] {
			s.play(player, fmt.Sprint("stored", i), e)
		}
	}
	// The largest sessions take turns, so that all end together.
	status := fmt.Sprintf("/proc/%d/status", must(s.Status(context.Background())).GetPid())
	busiest, peak := l.sessions[:min(active, len(l.sessions))], 0.0
	const turns = 200
	for turn := range turns {
		for i, events := range busiest {
			for _, e := range events[turn*len(events)/turns : (turn+1)*len(events)/turns] {
				s.play(player, fmt.Sprint("active", i), e)
			}
		}
		peak = max(peak, number(`RssAnon:\s+(\d+)`, must(os.ReadFile(status)))*1024/megabyte)
	}
	return []row{{
		what:   "Memory, 1,000 sessions stored and the 50 largest active",
		figure: fmt.Sprintf("%.0f MB at most", peak), baseline: "mapped files aside",
		target: fmt.Sprintf("< %d MB", limit), holds: peak < limit,
	}}
}

func disk(l *lab) []row {
	s := l.newService(true)
	player, raw := replay.New(s.Client, ""), 0
	for i, events := range l.sessions {
		for _, e := range events {
			s.play(player, fmt.Sprint(i), e)
			if e.Kind == event.Result {
				raw += len(e.Text)
			}
		}
	}
	s.stop()
	size := float64(must(os.Stat(s.home.Store())).Size())
	return []row{{
		what:   "The store's file after the corpus",
		figure: fmt.Sprintf("%.1f MB", size/megabyte), baseline: fmt.Sprintf("%.1f MB of results", float64(raw)/megabyte),
		outcome: fmt.Sprintf("%.2fx", size/float64(raw)), target: "< 1x", holds: size < float64(raw),
	}}
}
