package tokens

import (
	"runtime"
	"strings"
	"testing"
)

func benchmarkCount(b *testing.B, name string, count func(string) int, texts ...string) {
	b.Run(name, func(b *testing.B) {
		size, total := 0, 0
		for _, text := range texts {
			size += len(text)
		}
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			total = 0
			for _, text := range texts {
				total += count(text)
			}
		}
		b.ReportMetric(float64(total), "tokens")
	})
}

func BenchmarkCorpus(b *testing.B) {
	var texts []string
	for _, s := range corpus(b) {
		texts = append(texts, s.Text)
	}
	if texts == nil {
		texts = []string{ordinaryText(256 << 10)}
	}
	for _, s := range subjects(b) {
		benchmarkCount(b, s.Name()+"/Count", s.Count, texts...)
		benchmarkCount(b, s.Name()+"/Reference", s.reference, texts...)
	}
}

func BenchmarkLongRun(b *testing.B) {
	s := subjects(b)[0]
	for _, run := range []struct{ name, unit string }{{"letter", "a"}, {"space", " "}, {"newline", "\n"}} {
		text := strings.Repeat(run.unit, 1_000_000)
		benchmarkCount(b, run.name+"/100KB/Count", s.Count, text[:100_000])
		benchmarkCount(b, run.name+"/100KB/Reference", s.reference, text[:100_000])
		// tiktoken-go is left out at this size: it would take a quarter of an hour.
		benchmarkCount(b, run.name+"/1MB/Count", s.Count, text)
	}
}

func BenchmarkLoad(b *testing.B) {
	for i := range encodings {
		e := &encodings[i]
		b.Run(e.name, func(b *testing.B) {
			var c *Counter
			before := liveHeap()
			for b.Loop() {
				var err error
				if c, err = e.newCounter(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric((liveHeap()-before)/1e6, "resident-MB")
			runtime.KeepAlive(c)
		})
	}
}

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}
