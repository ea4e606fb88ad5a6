package tokens

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// sample is the part of a session event that matters here.
type sample struct {
	Text   string `json:"text"`
	Tokens *int   `json:"tokens"` // tiktoken-go's o200k count, where recorded
}

// corpus reads the event files in $IBID_CORPUS/events, or nothing if that is unset.
func corpus(tb testing.TB) []sample {
	tb.Helper()
	root := os.Getenv("IBID_CORPUS")
	if root == "" {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(root, "events", "*.jsonl.gz"))
	var all []sample
	for _, path := range paths {
		samples, err := readSamples(path)
		if err != nil {
			tb.Fatalf("IBID_CORPUS: %s: %v", path, err)
		}
		all = append(all, samples...)
	}
	if len(all) == 0 {
		tb.Fatalf("IBID_CORPUS: no text in %s", root)
	}
	return all
}

func readSamples(path string) ([]sample, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for events := json.NewDecoder(r); ; {
		var s sample
		if err := events.Decode(&s); errors.Is(err, io.EOF) {
			return samples, nil
		} else if err != nil {
			return nil, err
		}
		if s.Text != "" || s.Tokens != nil {
			samples = append(samples, s)
		}
	}
}

func TestCorpusRecordedCounts(t *testing.T) {
	samples := corpus(t)
	if samples == nil {
		t.Skip("IBID_CORPUS is not set")
	}
	c := mustLoad(t, O200k)
	checked, total := 0, 0
	for _, s := range samples {
		if s.Tokens == nil {
			continue
		}
		if got := c.Count(s.Text); got != *s.Tokens {
			t.Errorf("Count(%.80q) = %d, recorded %d", s.Text, got, *s.Tokens)
		}
		checked++
		total += *s.Tokens
	}
	if checked == 0 {
		t.Error("the corpus records no counts")
	}
	t.Logf("checked %d texts, %d tokens", checked, total)
}
