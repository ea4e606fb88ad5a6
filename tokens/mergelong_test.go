package tokens

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func defaultVocab(t *testing.T) *vocab {
	t.Helper()
	c, err := Load(Default)
	if err != nil {
		t.Fatal(err)
	}
	return c.vocab
}

func TestBothMergesAgree(t *testing.T) {
	v := defaultVocab(t)
	rapid.Check(t, func(t *rapid.T) {
		// Few characters make many ties and many joins.
		alphabet := rapid.SampledFrom([]string{"a", "ab", "aeinrst", " \t\n", "-=*#"}).Draw(t, "alphabet")
		piece := rapid.StringOfN(rapid.RuneFrom([]rune(alphabet)), 3, maxShortPiece, -1).Draw(t, "piece")
		if long, short := v.mergeLong(piece), v.mergeShort(piece); long != short {
			t.Fatalf("%d tokens, want %d", long, short)
		}
	})
}

func TestARunKeepsTheHeapSmall(t *testing.T) {
	var s scratch
	s.merge(defaultVocab(t), strings.Repeat("a", 100_000))
	if cap(s.joins) > 100 {
		t.Fatalf("the heap grew to %d joins", cap(s.joins))
	}
}
