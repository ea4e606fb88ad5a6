package tokens

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/tokentest"
)

// subject is an encoding's Counter beside its authority.
type subject struct {
	*Counter
	reference func(string) int
}

func subjects(tb testing.TB) []subject {
	tb.Helper()
	var all []subject
	for _, name := range []string{O200k, Cl100k} {
		reference, err := tokentest.Load(name)
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, subject{mustLoad(tb, name), reference})
	}
	return all
}

func mustLoad(tb testing.TB, name string) *Counter {
	tb.Helper()
	c, err := Load(name)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func (s subject) check(tb testing.TB, text string) {
	tb.Helper()
	if got, want := s.Count(text), s.reference(text); got != want {
		tb.Fatalf("%s: Count(%+.300q) = %d, tiktoken-go counts %d", s.Name(), text, got, want)
	}
}

// ordinaryText generates something like tool output.
func ordinaryText(size int) string {
	words := strings.Fields(`the of a to in is error return func if err != nil { } := ( ) // don't
		parseConfigFile HTTPServer max_retry_count src/components/Button.tsx "name": 404 3.14159
		2024-01-15T09:30:00Z 9f86d081884c7d65 --verbose => ✓ café 完成 ---------------- PASS FAIL`)
	gaps := []string{" ", " ", " ", " ", " ", ", ", ".", "\n", "\n\t", "\n    ", "\n\n"}
	rng := rand.New(rand.NewPCG(1, 1))
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[rng.IntN(len(words))])
		b.WriteString(gaps[rng.IntN(len(gaps))])
	}
	return b.String()
}
