package main

import (
	"os"
	"testing"

	"github.com/ibid/ibid/bench"
)

// BenchmarkReplay is "ibid bench --profile exact", for a profile to look into.
func BenchmarkReplay(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		must(bench.Run(b.Context(), []string{os.Getenv("IBID_CORPUS") + "/events"}, bench.Options{Profile: "exact"}))
	}
}
