package dedup_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

// A store shares chunks between releases only while these cuts hold.
func TestSplitGoldenCuts(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       []int
	}{
		{"empty", "", nil},
		{"short", "one line", []int{8}},
		{"seeded lines", seededLines(80_000), []int{1580, 4306, 42521, 2858, 15413, 4145, 7601, 1588}},
		{"one huge line", strings.ReplaceAll(seededLines(80_000), "\n", " "), []int{7948, 2629, 19570, 7317, 2619, 2723, 5958, 2491, 15422, 6776, 6559}},
		{"one repeated byte", strings.Repeat("a", 200_000), []int{65537, 65537, 65537, 3389}},
		{"invalid UTF-8", strings.ReplaceAll(seededLines(60_000), "word", "\xff\xc3\x00\x80"), []int{6380, 9117, 13000, 4833, 6743, 2267, 12704, 4972}},
	} {
		var sizes []int
		for _, chunk := range checkedSplit(t, c.text) {
			sizes = append(sizes, len(chunk))
		}
		if !slices.Equal(sizes, c.want) {
			t.Errorf("%s: chunk sizes are %#v, want %v", c.name, sizes, c.want)
		}
	}
}

func TestOneEditedLineChangesFewChunks(t *testing.T) {
	text := seededLines(400_000)
	before, all := dedup.Split(text), strings.SplitAfter(text, "\n")
	for at := 0; at < len(all)-1; at += 211 {
		for name, replacement := range map[string]string{"deleted": "", "changed": "new\n", "inserted": "new\n" + all[at]} {
			after := dedup.Split(strings.Join(all[:at], "") + replacement + strings.Join(all[at+1:], ""))
			fresh := slices.DeleteFunc(after, func(chunk string) bool { return slices.Contains(before, chunk) })
			if len(fresh) > 3 {
				t.Errorf("line %d %s: %d new chunks among %d", at, name, len(fresh), len(before))
			}
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("", uint16(0))
	f.Add("a", uint16(65535))
	f.Add("\n", uint16(5000))
	f.Add("\xff\xfe caf\xc3\r\n", uint16(9000))
	f.Add(seededLines(20_000), uint16(4))
	f.Fuzz(func(t *testing.T, piece string, times uint16) {
		text := strings.Repeat(piece, min(int(times), 200_000/(len(piece)+1))+1)
		chunks := checkedSplit(t, text)
		if len(chunks) > 1 && !slices.Equal(dedup.Split(text[len(chunks[0]):]), chunks[1:]) {
			t.Fatal("later cuts depend on the first chunk")
		}
	})
}

func checkedSplit(t *testing.T, text string) []string {
	t.Helper()
	const least, most, lineReach = 1 << 10, 65 << 10, 1 << 10
	chunks := dedup.Split(text)
	if strings.Join(chunks, "") != text {
		t.Fatal("the chunks do not join back to the text")
	}
	rest := text
	for i, chunk := range chunks {
		rest = rest[len(chunk):]
		if chunk == "" || len(chunk) > most || rest != "" && len(chunk) < least {
			t.Fatalf("chunk %d of %d has %d bytes", i, len(chunks), len(chunk))
		}
		if !strings.HasSuffix(chunk, "\n") && strings.Contains(rest[:min(len(rest), lineReach-1)], "\n") {
			t.Fatalf("chunk %d stops just short of a line's end", i)
		}
	}
	return chunks
}
