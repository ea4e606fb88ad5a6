// Package tokens counts tokens exactly as tiktoken-go does, but faster and in
// near-linear time on any input. The vocabularies are embedded, so nothing is
// downloaded, and none is read until Load asks for it.
package tokens

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"
)

// The encodings that Load accepts.
const (
	O200k   = "o200k_base"
	Cl100k  = "cl100k_base"
	Default = O200k
)

// Counter counts the tokens of one encoding. Get one from Load.
type Counter struct {
	name    string
	vocab   *vocab
	classes *classTable
	split   splitFunc
	recents chan *recent
}

// encodingState is what a process caches for one encoding.
type encodingState struct {
	name  string
	split splitFunc

	counter lazy[*Counter]
}

// The compiler lays this out as static data, so it costs nothing at start-up.
var encodings = [...]encodingState{
	{name: O200k, split: splitO200k},
	{name: Cl100k, split: splitCl100k},
}

// lazy stands in for sync.OnceValues, which would need an initialiser.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(build func() (T, error)) (T, error) {
	l.once.Do(func() { l.value, l.err = build() })
	return l.value, l.err
}

func findEncoding(name string) (*encodingState, error) {
	if name == "" {
		name = Default
	}
	var known []string
	for i := range encodings {
		if encodings[i].name == name {
			return &encodings[i], nil
		}
		known = append(known, encodings[i].name)
	}
	return nil, fmt.Errorf("unknown token encoding %q (known: %s)", name, strings.Join(known, ", "))
}

// Load returns the process's Counter for an encoding, building it on first
// use. An empty name means Default.
func Load(encoding string) (*Counter, error) {
	e, err := findEncoding(encoding)
	if err != nil {
		return nil, err
	}
	return e.counter.get(e.newCounter)
}

func (e *encodingState) newCounter() (*Counter, error) {
	v, err := loadVocab(e.name)
	if err != nil {
		return nil, fmt.Errorf("load the %s vocabulary: %w", e.name, err)
	}
	c := &Counter{
		name:    e.name,
		vocab:   v,
		classes: newClassTable(),
		split:   e.split,
		recents: make(chan *recent, maxRecents),
	}
	for range min(runtime.GOMAXPROCS(0), maxRecents) {
		c.recents <- new(recent)
	}
	return c, nil
}

// Name returns the name of the encoding.
func (c *Counter) Name() string { return c.name }

// Count returns the number of tokens in text, always the same as tiktoken-go.
// Special tokens such as <|endoftext|> are ordinary text, and each byte of
// invalid UTF-8 counts as U+FFFD. It is safe for concurrent use.
//
// Counts do not add up: the parts of a text may sum to more or less than it.
func (c *Counter) Count(text string) int {
	if !utf8.ValidString(text) {
		text = replaceInvalid(text)
	}
	var cache *recent
	select {
	case cache = <-c.recents:
		defer func() { c.recents <- cache }()
	default:
	}
	total := 0
	for text != "" {
		n := c.split(c.classes, text)
		if cache != nil && n > 1 && n <= maxRecentPiece && len(text) >= 16 {
			total += cache.count(c.vocab, text, n)
		} else {
			total += c.vocab.count(text[:n])
		}
		text = text[n:]
	}
	return total
}

// replaceInvalid writes one U+FFFD for each bad byte, as tiktoken-go's []rune
// conversion does. strings.ToValidUTF8 would write one for a whole run.
func replaceInvalid(text string) string {
	return strings.Map(func(r rune) rune { return r }, text)
}
