package tokens

import (
	"strings"
	"sync"
	"testing"
)

func TestLoadCachesAndDefaults(t *testing.T) {
	if c := mustLoad(t, ""); c != mustLoad(t, O200k) || c.Name() != O200k {
		t.Errorf(`Load("") = %s, want the cached %s`, c.Name(), O200k)
	}
	if name := mustLoad(t, Cl100k).Name(); name != Cl100k {
		t.Errorf("Name() = %s, want %s", name, Cl100k)
	}
}

func TestUnknownEncodingListsTheKnownOnes(t *testing.T) {
	_, err := Load("p50k_base")
	for _, want := range []string{"p50k_base", O200k, Cl100k} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v does not name %s", err, want)
		}
	}
}

// Fixed numbers catch what a comparison cannot: both sides changing together.
func TestPinnedCounts(t *testing.T) {
	all := subjects(t)
	for _, tc := range []struct {
		text string
		want [2]int // o200k, cl100k
	}{
		{"", [2]int{0, 0}},
		{"hello world", [2]int{2, 2}},
		{"tiktoken is great!", [2]int{6, 6}},
		{"antidisestablishmentarianism", [2]int{6, 6}},
		{"2 + 2 = 4", [2]int{7, 7}},
		{"お誕生日おめでとう", [2]int{8, 9}},
		{"a\n \n\tb", [2]int{3, 3}},
		{"<|endoftext|>", [2]int{7, 7}},
	} {
		for i, s := range all {
			if got, ref := s.Count(tc.text), s.reference(tc.text); got != tc.want[i] || ref != tc.want[i] {
				t.Errorf("%s, %q: Count %d, tiktoken-go %d, want %d", s.Name(), tc.text, got, ref, tc.want[i])
			}
		}
	}
}

// tiktoken-go would need many minutes for a run this long, and so would a quadratic Count.
func TestMegabyteRun(t *testing.T) {
	const size, perToken = 1 << 20, 8
	if got := mustLoad(t, O200k).Count(strings.Repeat("a", size)); got != size/perToken {
		t.Errorf("Count = %d, want %d", got, size/perToken)
	}
}

func TestOrdinaryTextDoesNotAllocate(t *testing.T) {
	text := ordinaryText(8 << 10)
	for _, name := range []string{O200k, Cl100k} {
		c := mustLoad(t, name)
		if n := testing.AllocsPerRun(10, func() { c.Count(text) }); n != 0 {
			t.Errorf("%s: %v allocations per call", name, n)
		}
	}
}

func TestConcurrentCounts(t *testing.T) {
	s := subjects(t)[0]
	var wg sync.WaitGroup
	for i := range 8 {
		// The run takes the pooled path, the only mutable state that calls share.
		text := ordinaryText(500) + strings.Repeat("=-", 100+37*i)
		want := s.reference(text)
		wg.Go(func() {
			for range 50 {
				if got := s.Count(text); got != want {
					t.Errorf("Count = %d, want %d", got, want)
					return
				}
			}
		})
	}
	wg.Wait()
}
