package main

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// Each window shares half its words with the next.
	windowWords, windowStep = 160, 80
	// A sentence of this many words stands in for a fact.
	shortestFact, longestFact = 6, 25
)

// wordPattern matches a word with the white space before it.
var wordPattern = regexp.MustCompile(`\s*\S+`)

// document is what a search can find: all or part of a passage.
type document struct {
	id, passageID string
	// firstWord is the position in the passage of words[0].
	firstWord int
	words     []string
}

func (d document) text() string { return strings.Join(d.words, "") }

// part returns the words from start up to end as a document of their own.
func (d document) part(start, end int) document {
	words := append([]string{strings.TrimSpace(d.words[start])}, d.words[start+1:end]...)
	return document{id: fmt.Sprintf("%s#%d", d.id, start), passageID: d.passageID, firstWord: start, words: words}
}

func documentOf(p passage) document {
	return document{id: p.ID, passageID: p.ID, words: wordPattern.FindAllString(p.Text, -1)}
}

func wholePassage(p passage) []document { return []document{documentOf(p)} }

// windows makes the passage one paragraph, and cuts that into parts that overlap.
func windows(p passage) []document {
	p.Text = strings.Join(strings.Fields(p.Text), " ")
	whole := documentOf(p)
	var parts []document
	for start, end := 0, 0; end < len(whole.words); start += windowStep {
		end = min(start+windowWords, len(whole.words))
		parts = append(parts, whole.part(start, end))
	}
	return parts
}

// facts returns the passage's short sentences.
func facts(p passage) []document {
	whole := documentOf(p)
	var parts []document
	start := 0
	for i, word := range whole.words {
		if !strings.HasSuffix(word, ".") {
			continue
		}
		if length := i + 1 - start; length >= shortestFact && length <= longestFact {
			parts = append(parts, whole.part(start, i+1))
		}
		start = i + 1
	}
	return parts
}
