package jsonx

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func textsOf(text string, n Node) []string {
	texts := []string{text[n.Start:n.End]}
	for _, child := range n.Children {
		texts = append(texts, textsOf(text, child)...)
	}
	return texts
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text     string
		nodes    []string
		standard bool
	}{
		{` [1, "NaN"] `, []string{`[1, "NaN"]`, `1`, `"NaN"`}, true},
		{`{"a":1,"a":"sixteen bytes or more"}`, []string{`{"a":1,"a":"sixteen bytes or more"}`, `"sixteen bytes or more"`}, true},
		{"\"\xff\"", []string{"\"\xff\""}, true},
		{"\ufeff[1]", []string{`[1]`, `1`}, false},
		{`[NaN,-Infinity]`, []string{`[NaN,-Infinity]`, `NaN`, `-Infinity`}, false},
		{`[1] [2]`, nil, false},
		{`[1,]`, nil, false},
		{`12`, nil, false},
		{`"`, nil, false},
	} {
		document, ok := Parse(c.text)
		var nodes []string
		if ok {
			nodes = textsOf(c.text, document.Root)
		}
		if !slices.Equal(nodes, c.nodes) || document.Standard != c.standard {
			t.Errorf("%q: nodes %q, standard %v", c.text, nodes, document.Standard)
		}
	}
}

func TestTheMemoStaysWithinItsBound(t *testing.T) {
	var m memo
	const nodes = 1000
	for i := range 1000 {
		key := keyOf(fmt.Sprint(i))
		m.put(key, parsed{nodes: nodes})
		if _, found := m.get(key); !found || len(m.results)*nodes*nodeBytes > maxMemoBytes {
			t.Fatalf("after %d trees: found %v, %d kept", i, found, len(m.results))
		}
	}
	m.put(keyOf("huge"), parsed{nodes: maxMemoBytes})
	if _, found := m.get(keyOf("huge")); found {
		t.Error("a tree over the bound was kept")
	}
}

func TestNestedOver(t *testing.T) {
	const limit = 100
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct {
		text string
		want bool
	}{
		"at the limit": {"[[]," + nested(limit-1) + "]", false},
		"over it":      {nested(limit + 1), true},
		"cut short":    {strings.Repeat(`{"a":`, limit+1), true},
		"second value": {"{}\n" + nested(limit+1), true},
		"wide":         {"[" + strings.Repeat("[],", 2*limit) + "1]", false},
		"in a string":  {`["\"` + strings.Repeat("[", 2*limit) + `"]`, false},
		"a log":        {strings.Repeat("[INFO started\n", 2*limit), false},
	} {
		if got := NestedOver(c.text, limit); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// BenchmarkMemo sets what the memo costs a text that is new beside the parse that it can save.
func BenchmarkMemo(b *testing.B) {
	text := "[" + strings.Repeat(`{"id":12345,"title":"a title of some length","ok":true},`, 73) + "1]"
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			parse(text, 0)
		}
	})
	b.Run("remember", func(b *testing.B) {
		var m memo
		for b.Loop() {
			key := keyOf(text)
			m.get(key)
			m.put(key, parsed{nodes: 256})
		}
	})
}
