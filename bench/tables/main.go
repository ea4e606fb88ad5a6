// Command tables rewrites the tables of savings in the README and the docs from
// what "ibid bench --json" says of the corpus. Run it from the repository's root:
//
//	go run ./bench/tables CORPUS
//
// A table stands between the lines <!-- table: NAME --> and <!-- end -->.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/ibid/ibid/bench"
	"github.com/ibid/ibid/internal/report"
)

var (
	pages = []string{"README.md", "docs/benchmarks.md", "docs/retiring.md"}
	block = regexp.MustCompile(`(?s)<!-- table: (\S+) -->\n.*?<!-- end -->`)
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./bench/tables CORPUS")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(corpus string) error {
	var r reports
	for folder, into := range map[string]*report.Report{
		"events": &r.events, "native": &r.native, "native/claude-code": &r.claudeCode, "native/codex": &r.codex,
	} {
		if err := measure(filepath.Join(corpus, folder), into); err != nil {
			return err
		}
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			return err
		}
		filled, err := fill(string(text), r.tables())
		if err != nil {
			return fmt.Errorf("%s: %w", page, err)
		}
		if err := os.WriteFile(page, []byte(filled), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// measure goes by way of the JSON, so that the docs hold nothing that a user cannot get.
func measure(folder string, into *report.Report) error {
	found, err := bench.Run(context.Background(), []string{folder}, bench.Options{})
	if err != nil {
		return err
	}
	if found.Sessions == 0 || found.Faults > 0 {
		return fmt.Errorf("%s has %d sessions, and %d replies failed the audit", folder, found.Sessions, found.Faults)
	}
	var document bytes.Buffer
	if err := found.WriteJSON(&document); err != nil {
		return err
	}
	return json.Unmarshal(document.Bytes(), into)
}

func fill(page string, tables map[string]string) (filled string, err error) {
	filled = block.ReplaceAllStringFunc(page, func(old string) string {
		name := block.FindStringSubmatch(old)[1]
		if tables[name] == "" {
			err = fmt.Errorf("there is no table named %q", name)
		}
		return "<!-- table: " + name + " -->\n" + tables[name] + "\n<!-- end -->"
	})
	return filled, err
}
