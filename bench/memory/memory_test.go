package main

import (
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// madeUp has a passage on each of five topics. The last question returns to the first.
func madeUp() dataset {
	vocabulary := strings.Fields(`river stone garden winter market bridge letter candle harbour meadow
		follows carries opens holds crosses the a every old quiet it's "bright" near under beyond`)
	random := rand.New(rand.NewPCG(1, 2))
	topics := []string{"apples", "boats", "clocks", "drums", "eagles"}
	data := dataset{Conversations: [][]string{append(topics, "more on apples")}}
	for _, topic := range topics {
		var sentences []string
		for range 20 {
			sentence := topic
			for range 11 {
				sentence += " " + vocabulary[random.IntN(len(vocabulary))]
			}
			sentences = append(sentences, sentence+".")
		}
		data.Passages = append(data.Passages, passage{ID: "notes/" + topic + ".md", Text: strings.Join(sentences, " ")})
	}
	return data
}

func TestEveryShapeFoldsARepeatedPassageAndKeepsItsID(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			got, err := measure(t.Context(), s, searchAll(madeUp(), s.split), nil)
			if err != nil {
				t.Fatal(err)
			}
			if got.repeatedWords == 0 || got.hiddenIDs != 0 {
				t.Errorf("got %+v, want repeats and every id visible", got)
			}
			if s.name == "Short facts" {
				if got.foldedWords != 0 {
					t.Errorf("got %+v, want facts left whole", got)
				}
			} else if got.savedTokens <= 0 || 10*got.foldedWords < 9*got.repeatedWords {
				t.Errorf("got %+v, want nine tenths of the repeats folded", got)
			}
		})
	}
}

func TestTheTableHasEachFigureInItsColumn(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), write(t, madeUp()), &out); err != nil {
		t.Fatal(err)
	}
	// One result in six repeats, and its source is too old to outlast pruning.
	row := strings.Split(strings.Split(out.String(), "\n")[2], " | ")
	if row[2] != "16.7%" || row[3] != "100.0%" || row[4] == "0.0%" || row[5] != "0.0%" {
		t.Errorf("got\n%s", &out)
	}
}

func TestAFileWithoutPassagesIsRefused(t *testing.T) {
	err := run(t.Context(), write(t, dataset{}), &strings.Builder{})
	if err == nil || !strings.Contains(err.Error(), "passages") {
		t.Errorf("got %v, want an error that names what is missing", err)
	}
}

func write(t *testing.T, data dataset) string {
	t.Helper()
	var zipped strings.Builder
	zipper := gzip.NewWriter(&zipped)
	if err := json.NewEncoder(zipper).Encode(data); err != nil {
		t.Fatal(err)
	}
	if err := zipper.Close(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "data.json.gz")
	if err := os.WriteFile(path, []byte(zipped.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
