package main

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	hitsPerSearch = 5
	// These are BM25's k1 and b, at their usual values.
	saturation, lengthWeight = 1.2, 0.75
)

var termPattern = regexp.MustCompile(`[\pL\pN]+`)

type hit struct {
	document
	score float64
}

// conversation has the hits for each of its questions.
type conversation struct {
	questions []string
	hits      [][]hit
}

// index ranks documents by BM25.
type index struct {
	documents []document
	// counts has, for each term, how often each document has it.
	counts     map[string]map[int]float64
	lengths    []float64
	meanLength float64
}

func searchAll(data dataset, split func(passage) []document) []conversation {
	var documents []document
	for _, p := range data.Passages {
		documents = append(documents, split(p)...)
	}
	x := newIndex(documents)
	var conversations []conversation
	for _, questions := range data.Conversations {
		c := conversation{questions: questions}
		for _, question := range questions {
			c.hits = append(c.hits, x.search(question))
		}
		conversations = append(conversations, c)
	}
	return conversations
}

func termsOf(text string) []string { return termPattern.FindAllString(strings.ToLower(text), -1) }

func newIndex(documents []document) *index {
	x := &index{documents: documents, counts: map[string]map[int]float64{}}
	for i, d := range documents {
		terms := termsOf(d.text())
		for _, term := range terms {
			if x.counts[term] == nil {
				x.counts[term] = map[int]float64{}
			}
			x.counts[term][i]++
		}
		x.lengths = append(x.lengths, float64(len(terms)))
		x.meanLength += float64(len(terms)) / float64(len(documents))
	}
	return x
}

// search returns the best documents that have a term of the question.
func (x *index) search(question string) []hit {
	scores := make([]float64, len(x.documents))
	for _, term := range termsOf(question) {
		having := float64(len(x.counts[term]))
		rarity := math.Log(1 + (float64(len(x.documents))-having+0.5)/(having+0.5))
		for i, count := range x.counts[term] {
			length := 1 - lengthWeight + lengthWeight*x.lengths[i]/x.meanLength
			scores[i] += rarity * count * (saturation + 1) / (count + saturation*length)
		}
	}
	var hits []hit
	for i, score := range scores {
		if score > 0 {
			hits = append(hits, hit{x.documents[i], score})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(len(hits), hitsPerSearch)]
}
