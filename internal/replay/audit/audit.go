// Package audit checks replies against what a context was shown, and tidied text
// against the original. So that one mistake cannot be made twice, it shares with
// the matcher and with tidy only the decoding of JSON strings.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

const maxEscapes = 3

var (
	// gutter is a line number, with a search hit's path if it has one.
	gutter = lazy.Regexp(`^(?: *\d+(?:→|\t|  |:|-| ?[|│]|$)|[^:\s]+?:\d+:|\S+?\.\w+-\d+-)`)
	prefix = lazy.Regexp(`^(?:[-+ ]| *\d+(?:→|\t|  |(?::|-| ?[|│]) ?)?|[^:\s]+?:\d+: ?|\S+?\.\w+-\d+- ?)$`)
	// marker is no source, and no repeat goes across one. It may share its line with other text.
	marker = lazy.Regexp(`\[ibid \d+: .*?\]`)
)

// Context is what one reader has been shown. The zero Context is empty.
type Context struct {
	// views holds each text, and each JSON string in one as its reader decodes it.
	views []string
	// unread holds texts whose views are not needed until there is a reference.
	unread []string
}

// Show adds a text that the reader now has.
func (c *Context) Show(text string) { c.unread = append(c.unread, text) }

// Has reports whether the reader was shown text, line numbers and diff signs aside.
func (c *Context) Has(text string) bool { return has(c.read(), text) }

// HasPart is like [Context.Has], for a text that may begin or end inside a line.
func (c *Context) HasPart(text string) bool { return hasPart(c.read(), text) }

// Check says why original cannot be rebuilt from reply and what was shown before.
func (c *Context) Check(original string, reply client.Reply) error {
	var rebuilt strings.Builder
	at := 0
	for _, r := range reply.References {
		start := strings.Index(reply.Text[at:], r.Marker)
		if start < 0 {
			return fmt.Errorf("marker %s is not in the result", r.ID)
		}
		start += at
		rebuilt.WriteString(reply.Text[at:start])
		at = start + len(r.Marker)
		isIn := has
		if isPartOfALine(rebuilt.String(), r.Text, reply.Text[at:]) {
			isIn = hasPart
		}
		if !isIn(c.read(), r.Text) && !isIn(appendViews(nil, reply.Text[:start], maxEscapes), r.Text) {
			return fmt.Errorf("marker %s stands for text that the context was not shown", r.ID)
		}
		rebuilt.WriteString(r.Text)
	}
	if rebuilt.String()+reply.Text[at:] != original {
		return errors.New("putting the texts back does not give the result")
	}
	return nil
}

func (c *Context) read() []string {
	for _, text := range c.unread {
		c.views = appendViews(c.views, text, maxEscapes)
	}
	c.unread = nil
	return c.views
}

// appendViews adds the parts of text between its markers, and the views of each
// long string in it, to a depth of so many escapes.
func appendViews(views []string, text string, depth int) []string {
	if depth > 0 {
		for line := range strings.Lines(text) {
			views = appendStringViews(views, line, depth-1)
		}
	}
	return append(views, marker().Split(text, -1)...)
}

// appendStringViews takes a string that the line ends inside as closed there.
func appendStringViews(views []string, line string, depth int) []string {
	const shortest = 40
	for {
		_, rest, found := strings.Cut(line, `"`)
		if !found {
			return views
		}
		size := 0
		for size < len(rest) && rest[size] != '"' {
			if rest[size] == '\\' {
				size++
			}
			size++
		}
		size = min(size, len(rest))
		if size >= shortest {
			decoded, _ := jsonx.Decode(rest[:size])
			views = appendViews(views, decoded, depth)
		}
		line = rest[min(size+1, len(rest)):]
	}
}

// has reports whether a view holds text, at any depth of escaping.
func has(views []string, text string) bool {
	for range maxEscapes {
		for _, lines := range readings(text) {
			for _, view := range slices.Backward(views) {
				if holdsRun(view, lines) {
					return true
				}
			}
		}
		// A JSON value, or a run of array items, need not fill its lines.
		holdsText := func(view string) bool { return strings.Contains(view, text) }
		if json.Valid([]byte("["+text+"]")) && slices.ContainsFunc(views, holdsText) {
			return true
		}
		if strings.Contains(text, "\n") || !strings.Contains(text, `\`) {
			break
		}
		text, _ = jsonx.Decode(text)
	}
	return false
}

// readings returns the lines of text as they are, and less each kind of prefix
// that all of them have.
func readings(text string) [][]string {
	lines := strings.Split(text, "\n")
	var numbered, spaced, signed []string
	for _, line := range lines {
		if found := gutter().FindString(line); found != "" {
			numbered = append(numbered, line[len(found):])
			// After these a space is the line's own.
			if !strings.HasSuffix(found, "→") && strings.TrimRight(found, "\t ") == found {
				spaced = append(spaced, strings.TrimPrefix(line[len(found):], " "))
			}
		}
		if line != "" && line[0] == text[0] && strings.ContainsRune("+- ", rune(line[0])) {
			signed = append(signed, line[1:])
		}
	}
	missesLines := func(reading []string) bool { return len(reading) < len(lines) }
	return slices.DeleteFunc([][]string{numbered, lines, spaced, signed}, missesLines)
}

// holdsRun reports whether view has these lines in a row, all or none after a prefix.
func holdsRun(view string, lines []string) bool {
	longest := 0
	for i, line := range lines {
		if len(line) > len(lines[longest]) {
			longest = i
		}
	}
	for at := 0; at < len(view); {
		found := strings.Index(view[at:], lines[longest])
		if found < 0 {
			return false
		}
		at += found
		start := at
		for range longest + 1 {
			start = strings.LastIndexByte(view[:max(start, 0)], '\n')
		}
		if startsWithRun(view[start+1:], lines) {
			return true
		}
		next := strings.IndexByte(view[at:], '\n')
		if next < 0 {
			return false
		}
		at += next + 1
	}
	return false
}

func startsWithRun(view string, lines []string) bool {
	bare, prefixed := false, false
	for i, want := range lines {
		var line string
		line, view, _ = strings.Cut(view, "\n")
		if i == len(lines)-1 && !strings.HasSuffix(want, "\r") {
			line = strings.TrimSuffix(line, "\r")
		}
		before, ok := strings.CutSuffix(line, want)
		if !ok || before != "" && !prefix().MatchString(before) {
			return false
		}
		// Some tools trim the prefix of an empty line.
		bare, prefixed = bare || before == "" && want != "", prefixed || before != ""
	}
	return !bare || !prefixed
}
