package main

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"
)

// shape is one way for a retriever to cut up its passages and print its hits.
type shape struct {
	name  string
	split func(passage) []document
	// escape writes any part of a hit's text as the shape has it.
	escape func(string) string
	// start and end stand around the hits, and between separates them.
	start, between, end string
	// hit is a format for the rank, the id, the score and the text.
	hit string
}

var pythonEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

var shapes = []shape{
	{
		name: "JSON", split: wholePassage, escape: escapeJSON, start: "[", between: ",", end: "]",
		hit: `{"id":"%[2]s","score":%.2[3]f,"text":"%[4]s"}`,
	},
	{
		name: "Python repr", split: wholePassage, escape: pythonEscapes.Replace, start: "[", between: ", ", end: "]",
		hit: `{'id': '%[2]s', 'score': %.2[3]f, 'text': '%[4]s'}`,
	},
	{
		name: "Markdown", split: wholePassage, escape: asItIs, between: "\n\n",
		hit: "### %[2]s (score %.2[3]f)\n\n%[4]s",
	},
	{
		name: "Numbered", split: wholePassage, escape: asItIs, between: "\n",
		hit: "[%[1]d] %[2]s (%.2[3]f) %[4]s",
	},
	{
		name: "XML", split: wholePassage, escape: html.EscapeString, start: "<docs>", end: "</docs>",
		hit: `<doc id="%[2]s" score="%.2[3]f">%[4]s</doc>`,
	},
	{
		name: "Overlapping windows", split: windows, escape: asItIs, between: "\n",
		hit: "[%[1]d] %[2]s (%.2[3]f) %[4]s",
	},
	{
		name: "Short facts", split: facts, escape: escapeJSON, start: `{"results":[`, between: ",", end: "]}",
		hit: `{"id":"%[2]s","score":%.2[3]f,"memory":"%[4]s"}`,
	},
}

func (s shape) print(hits []hit) string {
	printed := make([]string, len(hits))
	for i, h := range hits {
		printed[i] = fmt.Sprintf(s.hit, i+1, s.escape(h.id), h.score, s.escape(h.text()))
	}
	return s.start + strings.Join(printed, s.between) + s.end
}

func asItIs(text string) string { return text }

func escapeJSON(text string) string {
	// Every string can be marshalled.
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}
