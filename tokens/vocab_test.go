package tokens

import (
	"strings"
	"testing"

	loader "github.com/pkoukk/tiktoken-go-loader"
)

func TestVocabEqualsTheLoaders(t *testing.T) {
	for _, name := range []string{O200k, Cl100k} {
		want, err := loader.NewOfflineLoader().LoadTiktokenBpe(name + ".tiktoken")
		if err != nil {
			t.Fatal(err)
		}
		v := mustLoad(t, name).vocab
		if got := len(v.offsets) - 1; got != len(want) {
			t.Errorf("%s: %d tokens, want %d", name, got, len(want))
		}
		for token, rank := range want {
			if got := v.rank(token); int(got) != rank {
				t.Fatalf("%s: rank(%q) = %d, want %d", name, token, got, rank)
			}
			near := token + "\x00"
			if _, known := want[near]; !known && v.rank(near) != noRank {
				t.Fatalf("%s: found %q, which is not a token", name, near)
			}
		}
	}
}

func TestParseVocabRejectsBadFiles(t *testing.T) {
	for name, file := range map[string]string{
		"no rank":     "YQ==\n",
		"gap in rank": "YQ== 0\nYg== 2\n",
		"bad base64":  "Y!== 0\n",
		"empty token": " 0\n",
		"long token":  strings.Repeat("YWFh", 100) + " 0\n",
	} {
		if _, err := parseVocab(strings.NewReader(file), len(file)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
