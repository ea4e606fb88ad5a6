// Command memory measures what ibid saves on a retriever's hits, in several shapes. It
// searches a set of passages with each question of some conversations, and sends the hits
// through the pipeline. docs/memory-search.md describes the file and the figures.
//
//	go run ./bench/memory PATH/mtrag.json.gz
package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/ibid/ibid/client"
)

// openClawPruning is the rule of OpenClaw's plugin for an Anthropic API key, in a context
// that has already passed 30% of its window.
var openClawPruning = client.PruneRule{KeepLastResults: 3}

type dataset struct {
	Passages []passage `json:"passages"`
	// Conversations has the questions of each, in order.
	Conversations [][]string `json:"conversations"`
}

type passage struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: memory PATH/mtrag.json.gz")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	data, err := load(path)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	if len(data.Passages) == 0 || len(data.Conversations) == 0 {
		return fmt.Errorf(`%s needs both "passages" and "conversations"`, path)
	}
	table := "| Shape | Tokens | Repeated words | Of those, folded | Tokens saved | Saved under pruning | Ids hidden |\n" +
		"|---|---|---|---|---|---|---|\n"
	for _, s := range shapes {
		hits := searchAll(data, s.split)
		usual, err := measure(ctx, s, hits, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		pruned, err := measure(ctx, s, hits, &openClawPruning)
		if err != nil {
			return fmt.Errorf("%s under pruning: %w", s.name, err)
		}
		table += fmt.Sprintf("| %s | %d | %s | %s | %s | %s | %d of %d |\n", s.name, usual.tokens,
			percent(usual.repeatedWords, usual.words), percent(usual.foldedWords, usual.repeatedWords),
			percent(usual.savedTokens, usual.tokens), percent(pruned.savedTokens, pruned.tokens),
			usual.hiddenIDs, usual.hits)
	}
	_, err = io.WriteString(out, table)
	return err
}

func load(path string) (dataset, error) {
	file, err := os.Open(path)
	if err != nil {
		return dataset{}, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return dataset{}, err
	}
	var data dataset
	err = json.NewDecoder(unzipped).Decode(&data)
	return data, err
}

func percent(part, whole int) string {
	if whole == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
