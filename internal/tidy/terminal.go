package tidy

import (
	"strings"

	"github.com/ibid/ibid/internal/toolcall"
)

const escape = '\x1b'

// cleanTerminal drops from a log its escape codes, overwritten progress frames,
// and every blank line that follows another.
func cleanTerminal(prints toolcall.Prints, text string) string {
	if prints == toolcall.Paths {
		return stripEscapes(text)
	}
	if prints != toolcall.Log {
		return text
	}
	lines, ending := splitLines(text)
	kept := lines[:0]
	for _, line := range lines {
		line = lastFrame(stripEscapes(line))
		if !isBlank(line) || len(kept) == 0 || !isBlank(kept[len(kept)-1]) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n") + ending
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// lastFrame returns what was drawn last on a line that carriage returns rewrote.
func lastFrame(line string) string {
	for {
		at := strings.LastIndexByte(line, '\r')
		if at < 0 || !isBlank(line[at+1:]) {
			return line[at+1:]
		}
		line = line[:at]
	}
}

// stripEscapes removes control sequences, such as colours. It keeps other
// escapes, whose text may be the target of a link.
func stripEscapes(text string) string {
	if strings.IndexByte(text, escape) < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		size := 0
		if text[i] == escape {
			size = sequenceAt(text[i:])
		}
		switch {
		case size == 0:
			out = append(out, text[i])
			i++
			continue
		case movesCursor(text[i+size-1]) && len(out) > 0 && out[len(out)-1] > ' ':
			// What is drawn elsewhere must not run into the word before it.
			out = append(out, ' ')
		}
		i += size
	}
	return string(out)
}

func movesCursor(final byte) bool { return 'A' <= final && final <= 'H' }

// sequenceAt returns the length of the whole sequence that s begins with, or zero.
func sequenceAt(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	end := len("\x1b[")
	for end < len(s) && (isDigit(s[end]) || s[end] == ';' || s[end] == '?') {
		end++
	}
	if end < len(s) && '@' <= s[end] && s[end] <= '~' {
		return end + 1
	}
	return 0
}
